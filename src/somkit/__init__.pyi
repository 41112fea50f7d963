from . import metrics as metrics
from .estimators.som import SOM as SOM
from .formats.models import load as load
from .formats.models import save as save
from .formats.tables import read_table as read_table
from .grid import Grid as Grid
from .schedules import Schedule as Schedule
