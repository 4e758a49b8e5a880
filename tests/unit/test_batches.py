import dagster as dg

from playgraph_dagster.defs import batches
from playgraph_dagster.defs.jobs import op_job
from playgraph_dagster.defs.placement import Placement


def failing_stream():
    @dg.op(out=batches.batch_out())
    def receive():
        return ["event"]

    @dg.op
    def write(batch):
        raise dg.Failure("Neo4j is down.")

    @op_job(resource_defs=batches.definitions(Placement()).resources)
    def stream():
        write(receive())

    return stream


def test_re_executing_a_batch_from_its_failure_says_that_there_is_no_need(instance):
    job = dg.reconstructable(failing_stream)
    failed = dg.execute_job(job, instance)
    options = dg.ReexecutionOptions.from_failure(failed.run_id, instance)

    retry = dg.execute_job(job, instance, reexecution_options=options)

    assert "no need to re-execute" in retry.failure_data_for_node("write").error.to_string()
