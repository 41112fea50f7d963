"""The options of the workflow, in groups. The command line shows each field as an option of that name."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Literal

from ..tables.options import TableOptions

ClusterMethod = Literal["auto", "density", "kmeans", "ward", "average", "consensus"]


@dataclass(frozen=True, kw_only=True)
class ColumnOptions:
    """Which columns are features. Give several names with commas, or repeat the option.

    Parameters
    ----------
    columns
        Use only these columns (several with commas).
    ignore
        Leave these columns out.
    include
        Also use these columns, although they look like identifiers, dates or free text.
    sample_weight
        The column that says how much each row counts: 2 as two rows, 0 not at all. It is never a feature.
    errors
        The columns of the features' measurement errors, such as '*_err', or pairs such as u=u_err. The
        distance is then chi-square. They are never features.
    group
        The column that says which group a row is in, such as its shop or season; by default its file.
        It is never a feature.
    balance
        Give each group the same weight in training, however many rows it has.
    along
        For NetCDF or Zarr, whose columns are variables: the dimensions of the samples; time by default.
    area
        For NetCDF or Zarr: the variable with each cell's area, or none. By default it follows from latitude.
    """

    columns: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    include: tuple[str, ...] = ()
    sample_weight: str | None = None
    errors: tuple[str, ...] = ()
    group: str | None = None
    balance: bool = False
    along: tuple[str, ...] = ()
    area: str | None = None

    @property
    def error_names(self) -> list[str] | dict[str, str]:
        """`errors` as `SOM.fit` takes them."""
        texts = list(split_names(self.errors))
        pairs = dict(text.split("=", 1) for text in texts if "=" in text)
        if 0 < len(pairs) < len(texts):
            raise ValueError("--errors takes either columns, or one pair such as u=u_err for each feature.")
        return pairs or texts


@dataclass(frozen=True, kw_only=True)
class PurposeOptions:
    """What the map is for, besides being looked at.

    Parameters
    ----------
    label
        Learn to predict the classes in this column. It is never a feature.
    target
        Learn to predict the numbers in this column (several with commas). It is never a feature.
    quantiles
        Also predict these quantiles of the target, such as 0.05,0.95 for a 90% interval.
    unlabelled
        The value of the label, such as -1, that stands for a row without one.
    method
        How to predict: smooth (the default) is a radial basis function network; with vote the nearest unit
        answers; lvq first moves the units towards their classes.
    clusters
        Divide the rows into this many clusters, or "auto".
    cluster_method
        How to find them. The default, auto, cuts at natural borders and divides the rest by k-means.
    max_size
        The most rows in a cluster.
    min_size
        The fewest rows in a cluster.
    """

    label: str | None = None
    target: str | None = None
    quantiles: str | None = None
    unlabelled: str | None = None
    method: Literal["smooth", "vote", "lvq"] | None = None
    clusters: str | None = None
    cluster_method: ClusterMethod | None = None
    max_size: int | None = None
    min_size: int | None = None

    @property
    def levels(self) -> list[float] | None:
        return None if self.quantiles is None else [float(level) for level in self.quantiles.split(",")]

    @property
    def has_clusters(self) -> bool:
        return bool(self.clusters or self.cluster_method) or self.has_size_limits

    @property
    def has_size_limits(self) -> bool:
        return bool(self.max_size or self.min_size)

    def check(self) -> None:
        """Refuse what cannot work, before the table is read."""
        if self.label is not None and self.target is not None:
            raise ValueError(
                "A model predicts one kind of column: give --label (classes) or --target (numbers)."
            )
        if self.quantiles is not None:
            if self.target is None or self.method == "vote":
                raise ValueError("--quantiles needs --target, and the default --method.")
            if not all(re.fullmatch(r" *0?\.\d*[1-9]\d* *", level) for level in self.quantiles.split(",")):
                raise ValueError(
                    f"--quantiles takes levels between 0 and 1, such as 0.05,0.95, not {self.quantiles!r}."
                )
        if self.unlabelled is not None and self.label is None:
            raise ValueError("--unlabelled is a value of the column that --label names.")
        if self.method and self.label is None and (self.target is None or self.method == "lvq"):
            raise ValueError(
                f"--method {self.method} needs --label" + " or --target" * (self.method != "lvq") + "."
            )
        count = "auto" if self.clusters is None else self.clusters
        if count != "auto" and not (count.isdecimal() and int(count)):
            raise ValueError(f"--clusters needs a number from 1 up, or auto, not {self.clusters!r}.")
        for option, size in (("--max-size", self.max_size), ("--min-size", self.min_size)):
            if size is not None and size < 1:
                raise ValueError(f"{option} needs a number from 1 up, not {size}.")


@dataclass(frozen=True, kw_only=True)
class PageOptions:
    """What a report holds.

    Parameters
    ----------
    show
        Further columns for the page, such as a name to search by (several with commas).
    no_rows
        Leave out the rows: only counts, and averages over five rows or more.
    max_rows
        The most rows to list. By default all, or a sample if the file would be large.
    title
        The heading; the table's name by default.
    """

    show: tuple[str, ...] = ()
    no_rows: bool = False
    max_rows: int | None = None
    title: str | None = None

    def check(self, path: Path | None) -> None:
        """Refuse what cannot work, before the work starts. `path` is that of the page, if there is one."""
        given = [name for name, value in vars(self).items() if value != getattr(PageOptions, name)]
        if path is None and given:
            raise ValueError(f"--{given[0].replace('_', '-')} is for --report.")
        if path is not None and path.suffix.lower() not in (".html", ".htm"):
            raise ValueError(f"A report is a web page: end its name in .html, unlike {str(path)!r}.")
        if self.max_rows is not None and (self.no_rows or self.max_rows < 1):
            raise ValueError("--max-rows needs a number from 1 up, and does not go with --no-rows.")


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    """Where and how a long run is done. None of these changes the map.

    Parameters
    ----------
    checkpoint
        Save each epoch to this file; the same command then goes on after a break.
    scheduler
        Train on the running Dask cluster at this address. Its workers read the table at the same path.
    device
        Where to train: cpu, cuda, cuda:1 or mps.
    """

    checkpoint: Path | None = None
    scheduler: str | None = None
    device: str = "cpu"


def taken_from[Group](keywords: dict[str, object], group: type[Group]) -> Group:
    """A group of options, from those of the `keywords` that are its own, which are removed."""
    own = {field.name: field for field in fields(group)}  # type: ignore[arg-type]
    given = {name: keywords.pop(name) for name in own.keys() & keywords.keys()}
    return group(
        **{name: _as_option(value, own[name].type) for name, value in given.items() if value is not None}
    )


def reading_from(keywords: Mapping[str, object], function: str) -> TableOptions:
    """The reading options, which must be all the `keywords` that are left."""
    if unknown := keywords.keys() - {field.name for field in fields(TableOptions)}:
        raise TypeError(
            f"{function} has no option {min(unknown)!r}. `somkit --help` lists them, with - for _."
        )
    return TableOptions.from_keywords(**keywords)


def names_of(given: object) -> tuple[str, ...]:
    """One name, several or none; a mapping gives "key=value" for each of its items."""
    if isinstance(given, Mapping):
        return tuple(f"{_text(key, ',')}={_text(value, ':')}" for key, value in given.items())
    if isinstance(given, str) or not isinstance(given, Iterable):
        return () if given is None else (str(given),)
    return tuple(map(str, given))


def split_names(given: Iterable[str] | None) -> tuple[str, ...]:
    """The names in an option that may be repeated, and may have several with commas."""
    return tuple(name.strip() for text in given or () for name in text.split(","))


def _as_option(value: object, kind: object) -> object:
    """What is natural in Python, as the command line would give it."""
    if kind in (tuple[str, ...], tuple[str, ...] | None):
        return names_of(value)
    if kind == Path | None:
        return Path(value)  # type: ignore[arg-type]
    return _text(value, ",") if kind == str | None else value


def _text(value: object, separator: str) -> str:
    return separator.join(map(str, value)) if isinstance(value, tuple | list | range) else str(value)
