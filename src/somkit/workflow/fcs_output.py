"""Where `map` writes FCS files."""

from pathlib import Path

from ..io import writers
from ..tables import TableLike, are_paths
from ..tables.folders import table_files
from .gridded_output import Writer
from .outputs import check_outputs


def fcs_writer(output: Path | None, table: TableLike, inputs: list[Path]) -> Writer | None:
    """The writer of one FCS file for each of a table's, if the output is a folder or ends in .fcs."""
    if output is None or str(output) == "-" or not (output.is_dir() or output.suffix.lower() in ("", ".fcs")):
        return None
    files = table_files(table) if are_paths(table) else []
    if not files or not all({".fcs", ".lmd"} & set(map(str.lower, file.path.suffixes)) for file in files):
        return None
    if output.suffix.lower() != ".fcs":
        targets = [output / (file.source or file.path.name).removesuffix(".gz") for file in files]
        targets = [target if target.suffix.lower() == ".fcs" else Path(f"{target}.fcs") for target in targets]
    elif len(files) == 1:
        targets = [output]
    else:
        raise ValueError(f"Each sample gets an FCS file of its own, so name a folder: -o {output.stem}.")
    if not output.is_dir():
        check_outputs([output], inputs)
    known = {path.expanduser().resolve() for path in inputs}
    check_outputs([target for target in targets if target.resolve() in known], inputs)
    by_source = {str(file.path): target for file, target in zip(files, targets, strict=True)}
    return lambda chunks, _: writers.write_fcs(chunks, by_source)
