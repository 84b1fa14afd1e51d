#!/bin/sh
set -e
if [ "$1" = remove ] && [ -L /etc/apparmor.d/leanchat ]; then
    apparmor_parser --remove /etc/apparmor.d/leanchat || true
    rm /etc/apparmor.d/leanchat
fi
