"""Plain titles and units for the names in a log. A name that is not listed is shown as it is."""

from typing import NamedTuple

from ...controller.contracts.plant import PlantInfo


class Label(NamedTuple):
    """What a quantity is called on a page."""

    title: str
    unit: str = ""


COMMAND = Label("Command", "share of full drive")

MODES = {
    "disarmed": "drive off",
    "running": "drive on",
    "resetting": "returning to the start",
    "fault": "fault",
}
INTERVENTIONS = {
    "non-finite": "replaced a non-finite command",
    "clamp": "capped the command",
    "slew": "slowed a change of command",
    "whirl": "stopped the pole whirling",
    "guard": "braked before a limit",
    "distrust": "ignored an implausible reading",
}

_SIGNALS = {
    "rotary": {"position": "Arm angle", "velocity": "Arm rate"},
}
# {x} is the unit of the coordinate that the drive moves.
_MODEL = {
    "length": Label("Pendulum length", "m"),
    "gain": Label("Drive's acceleration", "{x}/s²"),
    "delay": Label("Delay", "ticks"),
    "drag": Label("Drag", "1/s"),
    "friction": Label("Dry friction", "{x}/s²"),
    "deadband_up": Label("Deadband, positive", COMMAND.unit),
    "deadband_down": Label("Deadband, negative", COMMAND.unit),
    "curve": Label("Bend of the force", "ratio"),
    "coasting": Label("Drag while driven", "1/s"),
    "wavenumber": Label("Ripple's wavenumber", "rad/{x}"),
    "ripple_sin": Label("Ripple, sine part", "{x}/s²"),
    "ripple_cos": Label("Ripple, cosine part", "{x}/s²"),
    "spring": Label("Cable spring", "1/s²"),
    "ramp": Label("Largest acceleration", "{x}/s²"),
    "most_speed": Label("Speed limit", "{x}/s"),
    "arm_length": Label("Arm length", "m"),
    "gravity": Label("Gravity's pull on the pole", "1/s²"),
    "coupling": Label("Drive's pull on the pole", "rad/{x}"),
    "damping": Label("Pivot damping", "1/s"),
    "recoil": Label("Recoil of the pole", "{x}"),
    "offset": Label("Angle offset", "rad"),
    "centres": Label("Samples in the model", "count"),
    "hold": Label("Planning step", "s"),
}
_METRICS = {
    "gate.share": Label("Trials on the model that reach the goal", "share"),
    "gate.time": Label("Time to the goal on the model", "s"),
    "value.start": Label("Expected cost from the start", "cost"),
    "value.hanging": Label("Expected cost from hanging", "cost"),
    "value.mean": Label("Mean value of the critic's samples", "cost"),
    "value_sum": Label("Sum of the critic's values", "cost"),
    "weight_sum": Label("Sum of the critic's weights", "cost"),
    "steps": Label("Learning steps", "count"),
    "v0": Label("Noise of the kernel (v₀)", "cost²"),
    "v1": Label("Amplitude of the kernel (v₁)", "cost²"),
}
# By the part of a name before its dot. The rest names a feature or a signal.
_METRIC_FAMILIES = {
    "width": Label("Kernel width along {}", "its unit²"),
    "noise": Label("Unexplained change of {}", "its unit/s"),
    "w": Label("Kernel weight of {}", "1/its unit²"),
}


def signal_labels(info: PlantInfo) -> list[Label]:
    """Return a label for each signal of a state. A generic plant's keep the names it gave them."""
    own = _SIGNALS.get(info.mechanism, {})
    return [
        Label(
            name if info.mechanism == "generic" else own.get(name, _plain(name).capitalize()), unit
        )
        for name, unit, *_ in info.layout.signals
    ]


def model_labels(info: PlantInfo, names: list[str]) -> dict[str, Label]:
    """Return the labels of a model's parameters, the most telling first."""
    layout = info.layout
    driven = layout.signals[layout.coordinates[-1]].unit
    known = {
        name: Label(title, unit.format(x=driven).replace("rad/rad", "ratio"))
        for name, (title, unit) in _MODEL.items()
        if name in names
    }
    return known | {name: metric_label(name) for name in names if name not in known}


def metric_label(name: str) -> Label:
    """Return the label of a number that a learner or a kernel model reported."""
    family, _, member = name.partition(".")
    if member and family in _METRIC_FAMILIES:
        title, unit = _METRIC_FAMILIES[family]
        return Label(title.format("the command" if member == "u" else _plain(member)), unit)
    return _METRICS.get(name, Label(name))


def _plain(name: str) -> str:
    return name.replace("_", " ")
