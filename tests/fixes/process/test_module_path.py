import os
import sys

import cutlass


def scenario():
    package = os.path.join(cutlass.__path__[0], "")
    return {entry.removeprefix(package) for entry in sys.path if entry.startswith(package)}


def test_no_folder_of_the_package_is_on_it(fault):
    fault(scenario, cured=set(), symptom={"base_dsl"})
