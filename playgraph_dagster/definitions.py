"""The code location. Every run imports this, so whatever it imports adds to the stream's lag.

It sets the process up for PlayGraph alone. `defs.guest` is the way into another project.
"""

import gc

import dagster as dg

from playgraph_dagster.defs import warm_start
from playgraph_dagster.defs.placement import Placement
from playgraph_dagster.startup import collect_less_often, import_driver_without_dataframes


def build_definitions() -> dg.Definitions:
    import_driver_without_dataframes()
    from playgraph_dagster.defs.assembly import assemble

    # Also for runs from the asset graph, which belong to none of our jobs.
    own = dg.Definitions(executor=dg.in_process_executor)
    return dg.Definitions.merge(own, assemble(Placement()))


collect_less_often()
# What is loaded stays for good. Searching it would add 0.15 s to each full garbage collection.
gc.freeze()
defs = build_definitions()
warm_start.prepare(defs)
gc.freeze()
