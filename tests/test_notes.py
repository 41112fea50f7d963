import pandas as pd
import pytest

import somkit


def test_a_warning_names_the_line_that_called_somkit():
    table = pd.DataFrame({"x": range(40), "name": [f"row {i}" for i in range(40)]})
    with pytest.warns(UserWarning, match="another text in each row") as caught:
        somkit.SOM((3, 3), random_state=0).fit(table)
    assert {warning.filename for warning in caught} == {__file__}
