"""A site's own copies of the hardware that it uses."""

from django.db import models

from inventory.models.base import Described, Site, Stored
from inventory.models.columns import amount, count, flag, items, line, meta_of, reference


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
    power_supplies = count()
    price = amount()
    sources = items()

    Meta = meta_of("server_profiles")


class RackPdu(Described):
    amps = amount(required=True)
    phases = count(required=True)
    min_volts = amount(required=True)
    max_volts = amount(required=True)
    derating = amount(required=True)
    plug = line()
    shelf = flag()
    power_factor = amount()
    max_kw = amount()
    sources = items()

    Meta = meta_of("rack_pdus")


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
    width_positions = count()
    door_share = amount()
    liquid_to_air = flag()
    pdu = reference("RackPdu", "rack_types")
    pdu_count = count()
    price = amount()
    sources = items()

    Meta = meta_of("rack_types")


class SwitchModel(Described):
    ports = count(required=True)
    port_gbps = count(required=True)
    height_u = amount(required=True)
    power_watts = amount(required=True)
    optic_watts = amount(required=True)
    weight_kg = amount(required=True)
    sources = items()

    Meta = meta_of("switch_models")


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

    Meta = meta_of("device_types")


class ItemPrice(Stored):
    site = models.ForeignKey(Site, models.CASCADE)
    item_kind = line(required=True)
    name = line(required=True)
    price = amount()
    lead_weeks = count()
    description = models.TextField(blank=True)

    Meta = meta_of("item_prices")

    def __str__(self) -> str:
        return f"{self.item_kind} / {self.name}"
