import subprocess
import sys

PROGRAM = """
import sys
from somkit.cli.process import own_the_process

own_the_process()
import scipy.stats, sklearn.base

assert "scipy.stats.distributions" not in sys.modules
from scipy.stats import norm
from scipy.stats.mstats import gmean

print(norm.cdf(0), scipy.stats.rankdata([3, 1]), gmean([1, 4]))
"""


def test_a_module_that_was_put_off_works_once_it_is_used():
    done = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, text=True)
    assert done.stdout == "0.5 [2. 1.] 2.0\n", done.stderr
