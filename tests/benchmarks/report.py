"""Prints each benchmark measurement beside its target."""

import statistics


def compute_p95(samples):
    return statistics.quantiles(samples, n=20, method="inclusive")[-1]


def print_measurement(name, measured, unit="", *, at_most=None, at_least=None):
    line = f"{name:<58}{measured:>9.{2 if abs(measured) < 10 else 1}f} {unit:<5}"
    if at_most is not None:
        line += f" at most {at_most:g}: {'met' if measured <= at_most else 'MISSED'}"
    if at_least is not None:
        line += f" at least {at_least:g}: {'met' if measured >= at_least else 'MISSED'}"
    print(line.rstrip(), flush=True)
