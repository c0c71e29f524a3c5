"""The findings of `gkadp identify`, as text and as JSON."""

import math
from collections.abc import Iterator

from .findings import Findings, rounded
from .validation import HORIZON


def as_lines(findings: Findings) -> Iterator[str]:
    """Yield the report for a person."""
    yield f"Fitted to {findings.seconds:.1f} s of data, with standard errors:"
    for label, unit, value, error, determined in findings.parameters.values():
        told = f"{value:.4f} ± {error:.4f} {unit}" if determined else "not determined by this data"
        yield f"  {label:<28}{told}"
    zero, angle_sign, command_sign = findings.conventions
    side = "positive" if angle_sign > 0 else "negative"
    leans = (
        f"grows toward {side} position" if findings.sign_is_known else "its sign is not determined"
    )
    degrees = round(math.degrees(zero), 1) % 360
    degrees -= 360 * (degrees > 270)  # so that the usual zeros come out near 0° and 180°
    yield f"The angle reads {degrees:.1f}° upright, and {leans}."
    if command_sign < 0 and findings.parameters["full_drive_acceleration_m_s2"].determined:
        yield "A positive command pushes the cart toward negative position."
    if missed := findings.prediction:
        yield f"Prediction error {HORIZON:g} s ahead on data left out of the fit, rms:"
        yield f"  {'Angle':<28}{missed.angle:.4f} rad (with no model {missed.coasting_angle:.4f})"
        yield (
            f"  {'Position':<28}{missed.position:.4f} m "
            f"(with no model {missed.coasting_position:.4f})"
        )
    else:
        yield "No unbroken stretch is long enough to test the model's predictions."
    for remark in findings.remarks:
        yield f"Note: {remark}."


def as_object(findings: Findings) -> dict[str, object]:
    """Return the report for a program. A parameter that is not determined is None."""
    parameters, missed = findings.parameters, findings.prediction
    known = {key: parameter for key, parameter in parameters.items() if parameter.determined}
    driven = "full_drive_acceleration_m_s2" in known
    return {
        **{key: rounded(known[key].value) if key in known else None for key in parameters},
        "standard_errors": {key: rounded(parameter.error) for key, parameter in known.items()},
        "undetermined": [key for key in parameters if key not in known],
        "upright_reading_rad": round(findings.conventions.zero, 4),
        "angle_sign": round(findings.conventions.angle_sign) if findings.sign_is_known else None,
        "command_sign": round(findings.conventions.command_sign) if driven else None,
        "full_drive": findings.full_drive,
        "prediction_horizon_s": HORIZON,
        "prediction_error_rad": missed and rounded(missed.angle),
        "prediction_error_m": missed and rounded(missed.position),
        "seconds_used": rounded(findings.seconds),
        "notes": findings.remarks,
    }
