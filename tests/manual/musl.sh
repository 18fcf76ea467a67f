#!/usr/bin/env bash
# Checks on a real musl Python that an archive picks its Alpine wheels. Run it as root on Debian 12.
# Debian has no such Python, so this compiles one, once. It lacks ssl and lzma: hence no boto3, and --no-xz.
set -euo pipefail
tfext=$(cd "$(dirname "$0")/../.." && pwd)/.venv/bin/tfext
work=${TFEXT_TEST_TOOLS:-$HOME/.cache/tfext-test-tools}/musl
python=$work/prefix/bin/python3.11
export AWS_EC2_METADATA_DISABLED=true CHECKPOINT_DISABLE=1

fetch_sources() {
  apt-get install -qy --no-install-recommends musl-tools dpkg-dev make busybox-static
  mkdir -p sources.d lists/partial
  cat /etc/apt/sources.list /etc/apt/sources.list.d/*.list 2>/dev/null | sed -n 's/^deb /deb-src /p' >sources.d/a.list || true
  sed 's/^Types:.*/Types: deb-src/' /etc/apt/sources.list.d/debian.sources >sources.d/b.sources 2>/dev/null || true
  local apt=(apt-get -q -o Dir::Etc::SourceList=/dev/null -o "Dir::Etc::SourceParts=$PWD/sources.d" -o "Dir::State::Lists=$PWD/lists")
  "${apt[@]}" update || true # a third-party repository may have no sources
  "${apt[@]}" source --download-only python3.11/bookworm zlib/bookworm
  mkdir -p python zlib
  tar xf python3.11_*.orig.tar.?z -C python --strip-components 1
  tar xf zlib_*.orig.tar.*[z2] -C zlib --strip-components 1
}

compile_python() {
  # configure compares the compiler's multiarch name with its own guess.
  printf '#!/bin/sh\n[ "$1" = --print-multiarch ] && exec echo x86_64-linux-musl\nexec musl-gcc "$@"\n' >cc
  chmod +x cc
  export CC=$PWD/cc CFLAGS="-O0 -fPIC"
  (cd zlib && ./configure --static && make -j2 libz.a)
  cd python
  ./configure --build=x86_64-linux-musl --prefix="$work/prefix" --without-ensurepip --disable-test-modules \
    --with-pkg-config=no OPT=-O0 MODULE_BUILDTYPE=static
  {
    echo '*static*'
    echo "zlib zlibmodule.c -I$work/zlib $work/zlib/libz.a"
    echo "binascii binascii.c"
    grep -E '^(_asyncio|_bisect|_blake2|_contextvars|_csv|_datetime|_heapq|_json|_md5|_opcode|_pickle|_posixsubprocess|_queue|_random|_sha1|_sha256|_sha3|_sha512|_socket|_struct|_typing|_zoneinfo|array|fcntl|grp|math|select|unicodedata) ' Modules/Setup.stdlib
  } >Modules/Setup.local
  make Makefile
  make -j2 python
  make -k -j2 altbininstall libinstall || true # the optional shared modules do not build
  mkdir -p "$work/prefix/lib/python3.11/lib-dynload"
}

if ! "$python" -c 'import zlib, sysconfig; sysconfig.get_config_vars()' 2>/dev/null; then
  mkdir -p "$work"
  echo "Compiling a musl Python; see $work/log"
  (cd "$work"; fetch_sources; compile_python) >"$work/log" 2>&1
fi

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
export TFEXT_CACHE=$scratch/cache
cat >probe.py <<'PY'
import tfext
from pydantic_core import _pydantic_core

@tfext.source
def probe():
    return {"extension": _pydantic_core.__file__.rpartition("/")[2]}
PY
"$tfext" build probe.py -o both.pyz --python 3.11 --no-xz --target linux-x86_64 --target alpine-x86_64 >/dev/null
"$tfext" build probe.py -o glibc.pyz --python 3.11 --no-xz --target linux-x86_64 >/dev/null
"$tfext" build probe.py -o xz.pyz --python 3.11 --python 3.12 --target alpine-x86_64 >/dev/null

expect() {
  local output
  output=$(PATH=/nowhere "$python" -I -S "$1" </dev/null 2>&1) || true
  echo "$output"
  [[ $output == *"$2"* ]] || { echo "FAILED: expected $2" && exit 1; }
}
expect both.pyz 'x86_64-linux-musl.so"}'
expect glibc.pyz "adding --target alpine-x86_64"
expect xz.pyz "--no-xz"

# The same Python inside a standalone archive, on a root that has only musl and BusyBox, as Alpine does.
mkdir -p root/bin root/lib root/dev root/tmp
chmod 755 root && chmod 1777 root/tmp
cp -L /lib/ld-musl-x86_64.so.1 root/lib/
cp "$(command -v busybox)" root/bin/
chroot root /bin/busybox --install -s /bin
mknod -m 666 root/dev/null c 1 3
tar -czf python.tar.gz -C "$work" --transform 's/^prefix/python/' prefix
"$tfext" build probe.py -o root/own.pyz --standalone --python-runtime python.tar.gz >/dev/null
chmod 644 root/own.pyz
output=$(env -i "$(command -v chroot)" --userspec 12345:12345 root /bin/sh /own.pyz </dev/null 2>&1) || true
echo "$output"
[[ $output == *'x86_64-linux-musl.so"}' ]] || { echo "FAILED: standalone" && exit 1; }
echo "musl: passed"
