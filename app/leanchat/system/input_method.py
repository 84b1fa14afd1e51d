"""Connects Qt to the fcitx input method, for which PySide6's wheel has no plugin."""

from collections.abc import Mapping


def get_input_method_variables(environment: Mapping[str, str]) -> dict[str, str]:
    """Return the variables to set before Qt starts; none unless `environment` selects fcitx.

    fcitx also serves the IBus protocol. Qt uses the first of QT_IM_MODULES that works, so a child
    process that has the fcitx plugin still prefers it.
    """
    selected = environment.get("QT_IM_MODULES") or environment.get("QT_IM_MODULE")
    modules = selected.split(";") if selected else ["wayland", "ibus"]
    uses_fcitx = any(module.startswith("fcitx") for module in modules) or (
        "ibus" in modules and "@im=fcitx" in environment.get("XMODIFIERS", "")
    )
    if not uses_fcitx:
        return {}
    # Without IBUS_USE_PORTAL, Qt's IBus plugin works only where ibus-daemon is installed.
    return {"QT_IM_MODULES": ";".join(dict.fromkeys([*modules, "ibus"])), "IBUS_USE_PORTAL": "1"}
