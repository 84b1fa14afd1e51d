import pytest

from leanchat.system.input_method import get_input_method_variables


@pytest.mark.parametrize(
    ("environment", "expected_modules"),
    [
        ({"QT_IM_MODULE": "fcitx"}, "fcitx;ibus"),
        ({"QT_IM_MODULE": "fcitx5"}, "fcitx5;ibus"),
        ({"QT_IM_MODULES": "wayland;fcitx", "QT_IM_MODULE": "fcitx"}, "wayland;fcitx;ibus"),
        ({"XMODIFIERS": "@im=fcitx"}, "wayland;ibus"),
        ({"XMODIFIERS": "@im=fcitx", "QT_IM_MODULE": "ibus"}, "ibus"),
    ],
)
def test_fcitx_is_reached_through_the_ibus_portal(environment, expected_modules):
    expected = {"QT_IM_MODULES": expected_modules, "IBUS_USE_PORTAL": "1"}
    assert get_input_method_variables(environment) == expected


@pytest.mark.parametrize(
    "environment",
    [
        {},
        {"QT_IM_MODULE": "ibus", "XMODIFIERS": "@im=ibus"},
        {"QT_IM_MODULE": "none", "XMODIFIERS": "@im=fcitx"},
    ],
)
def test_other_input_methods_are_unchanged(environment):
    assert get_input_method_variables(environment) == {}
