import pytest

from somkit import read_table
from somkit.tables import TableOptions, open_table


@pytest.fixture
def saved(tmp_path):
    def save(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def read(saved):
    """The columns of a file with this content, as lists with None where missing."""

    def read(content, name="table.csv", **options):
        frame = read_table(saved(content, name), **options)
        return frame.astype(object).where(frame.notna(), None).to_dict("list")

    return read


@pytest.fixture
def opened(saved):
    return lambda content, **options: open_table(saved(content), TableOptions.from_keywords(**options))
