"""`cutlass-dsl-fixed gpu`."""

import click

from ..gpus import arch_names, local_gpu
from ..gpus.gpu_records import CLUSTERS, UnknownGpuError
from .click_errors import as_messages


@click.command()
@click.option(
    "--device", default=0, type=click.IntRange(min=0), help="The number of the GPU, among those visible.  [default: 0]"
)
def gpu(device: int) -> None:
    """Describe this machine's GPU, to compile for it elsewhere.

    Save the output as a GPU file, as in `cutlass-dsl-fixed gpu > h100.json`. On the machine that compiles, set the
    environment variable CUTLASS_DSL_FIXED_GPU to that file's path.
    """
    with as_messages(UnknownGpuError):
        record = local_gpu.record_in_a_child(None, device, with_clusters=True)
    if record is None:
        raise click.ClickException(f"CUDA finds no GPU {device} here. Run this on the machine that has the GPU.")
    if arch_names.capability(record.arch) >= (9, 0) and f"{CLUSTERS}1" not in record.facts:
        click.echo("Warning: the GPU did not say how many clusters fit. Try again when it is free.", err=True)
    click.echo(record.to_json())
