"""A site's own copies of the hardware that it uses."""

from inventory.models.base import Described
from inventory.models.columns import amount, constraints_of, count, flag, items, line
from inventory.sitefile.schema import TABLES


class ServerProfile(Described):
    gpus = count(required=True)
    gpu_watts = amount(required=True)
    other_watts = amount(required=True)
    height_u = amount(required=True)
    weight_kg = amount(required=True)
    liquid_share = amount()
    feeds_needed = count()
    typical_watts = amount()
    airflow_cfm = amount()
    gpu_tflops = amount()
    hbm_gb = amount()
    min_gpu_watts = amount()
    cap_curve = items()
    nvlink_gpus = count()
    coolant_curve = items()
    sources = items()

    class Meta:
        default_related_name = "server_profiles"
        constraints = constraints_of(TABLES["server_profiles"])


class RackType(Described):
    height_u = amount(required=True)
    weight_kg = amount()
    max_kw = amount()
    overhead_watts = amount()
    overhead_u = amount()
    overhead_leaves = count()
    max_payload_kg = amount()
    width_m = amount()
    depth_m = amount()
    sources = items()

    class Meta:
        default_related_name = "rack_types"
        constraints = constraints_of(TABLES["rack_types"])


class SwitchModel(Described):
    ports = count(required=True)
    port_gbps = count(required=True)
    height_u = amount(required=True)
    power_watts = amount(required=True)
    optic_watts = amount(required=True)
    weight_kg = amount(required=True)
    sources = items()

    class Meta:
        default_related_name = "switch_models"
        constraints = constraints_of(TABLES["switch_models"])


class DeviceType(Described):
    height_u = amount(required=True)
    power_watts = amount()
    weight_kg = amount()
    gpus = count()
    liquid_share = amount()
    feeds_needed = count()
    full_depth = flag()
    includes_children = flag()
    manufacturer = line()
    model = line()
    half_width = flag()
    assumed = items()

    class Meta:
        default_related_name = "device_types"
        constraints = constraints_of(TABLES["device_types"])
