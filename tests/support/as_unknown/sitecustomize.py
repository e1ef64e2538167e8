"""With this directory on PYTHONPATH, the installed release is unknown to us, and gets the plan of $PLAN_OF."""

import os

from cutlass_dsl_fixed.wheels import releases

releases.is_known = lambda release: False
releases.known_as = lambda release: os.environ["PLAN_OF"]
