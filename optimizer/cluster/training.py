"""What a training job asks of a GPU: memory, and time."""

from optimizer.cluster.settings import Job

# Mixed-precision Adam: a 16-bit weight and gradient, and a 32-bit copy with two moments.
WEIGHT_BYTES, GRADIENT_BYTES, OPTIMIZER_BYTES = 2, 2, 12
FLOPS_PER_PARAMETER_AND_TOKEN = 6


def memory_gb(job: Job) -> float:
    """On each GPU. Tensor and pipeline parallelism split the model; sharding splits its copies."""
    everything = WEIGHT_BYTES + GRADIENT_BYTES + OPTIMIZER_BYTES
    sharded = {"none": 0, "optimizer": OPTIMIZER_BYTES, "full": everything}[job.sharding]
    per_parameter = everything - sharded + sharded / (job.data * job.context)
    return job.parameters_billions * per_parameter / (job.tensor * job.pipeline) + job.activations_gb


def training_flops(job: Job) -> float:
    return FLOPS_PER_PARAMETER_AND_TOKEN * job.parameters_billions * job.tokens_billions * 1e18


def compute_days(job: Job, gpu_tflops: float) -> float:
    """With no failures and no checkpoints."""
    return training_flops(job) / (job.gpus * gpu_tflops * 1e12 * job.mfu) / 86_400
