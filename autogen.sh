#!/bin/sh
# Generates ./configure in a checkout. Release tarballs already have it.
set -eu
cd "$(dirname "$0")"
exec autoreconf --install
