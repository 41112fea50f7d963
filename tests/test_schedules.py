import numpy as np
import pytest

from somkit import Schedule

LAWS = ["geometric", "linear", "inverse", (0, 0.9, 1)]


@pytest.mark.parametrize("law", LAWS)
def test_schedules_start_and_end_exactly(law):
    schedule = Schedule(law)
    assert list(schedule.values((9, 1), [0], 1)) == [1]
    values = schedule.values((9, 1), np.arange(12), 10)
    assert (values[0], *values[9:]) == (9, 1, 1, 1)
    assert (np.diff(values[:10]) < 0).all()
    assert 1 < schedule.values((9, 1), [2**31], 2**33)[0] < 9


@pytest.mark.parametrize(("law", "middle"), list(zip(LAWS, [3, 5, 1.8, 1.8], strict=True)))
def test_the_value_half_way(law, middle):
    assert Schedule(law).values((9, 1), [1], 3)[0] == pytest.approx(middle)


def test_hold_keeps_the_start():
    assert list(Schedule("linear", hold=0.5).values((4, 0), np.arange(5), 5)) == [4, 4, 4, 2, 0]


@pytest.mark.parametrize("bad", [{"law": "fast"}, {"law": (0, 2)}, {"hold": 1}, {"steps_per_unit": 0}])
def test_bad_schedules_are_refused(bad):
    with pytest.raises(ValueError, match=r"must be|needs"):
        Schedule(**bad)
