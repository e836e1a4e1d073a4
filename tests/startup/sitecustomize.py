"""Python runs this as it starts, in every process that a test begins. See `support.py`."""

import stand_in_judge

stand_in_judge.install()
