#!/bin/sh
# An AppArmor older than 4.0 cannot parse the profile, and does not restrict user namespaces.
set -e
if [ "$1" = configure ] && [ -e /etc/apparmor.d/abi/4.0 ]; then
    ln -sf /usr/share/leanchat/apparmor-profile /etc/apparmor.d/leanchat
    # This fails where the kernel has no AppArmor, as in a container.
    apparmor_parser --replace /etc/apparmor.d/leanchat || true
fi
