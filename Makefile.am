ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir) -I$(builddir)
# Contraction would fuse a multiply and an add that WAVE rounds apart.
AM_CFLAGS = -std=gnu11 -Wall -Wextra $(WERROR_CFLAGS) -pthread -fvisibility=hidden \
	-ffp-contract=off -fno-math-errno

bin_PROGRAMS =
check_PROGRAMS =
noinst_PROGRAMS =
EXTRA_PROGRAMS =
noinst_LTLIBRARIES = libcore.la libemu.la
dist_man_MANS =
CLEANFILES =
EXTRA_DIST = autogen.sh CHANGELOG.md
TESTS =

# libcore is support/, spec/ and decode/; libemu is emu/ and trace/.
libcore_la_SOURCES =
libemu_la_SOURCES =

include support/Makemodule.am
include spec/Makemodule.am
include decode/Makemodule.am
include decode/lower/Makemodule.am
include emu/Makemodule.am
include trace/Makemodule.am
include runtime/Makemodule.am
include conformance/Makemodule.am
include conformance/cases/Makemodule.am
include conformance/fuzz/Makemodule.am
include tools/Makemodule.am
include examples/Makemodule.am
include docs/Makemodule.am
include tests/Makemodule.am
