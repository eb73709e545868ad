#!/usr/bin/env bash
# Usage: gather.sh ROOT
# In the image's build: fills ROOT with Postern, nft, a wget for health checks, and only what these load.
set -euo pipefail
root=$1
programs=(/usr/bin/postern /usr/sbin/nft /bin/busybox)
mapfile -t libraries < <(ldd "${programs[@]}" | grep -oP '/\S+(?= \(0x)' | sort -u)

mkdir -p "$root"/{etc,usr/{bin,sbin,lib,lib64},var/lib/dpkg/status.d} /volumes/{state,postern}
for folder in bin sbin lib lib64; do ln -s "usr/$folder" "$root/$folder"; done
cp --parents --dereference "${programs[@]}" "${libraries[@]}" /etc/ssl/certs/ca-certificates.crt "$root"
ln -s busybox "$root/usr/bin/wget"
mkdir -p "$root/usr/lib/ssl"
ln -s /etc/ssl/certs/ca-certificates.crt "$root/usr/lib/ssl/cert.pem"
printf '%s\n' root:x:0:0::/:/sbin/nologin postern:x:10700:10700::/state:/sbin/nologin >"$root/etc/passwd"
printf '%s\n' root:x:0: postern:x:10700: >"$root/etc/group"

# Each package's licence, and its version where vulnerability scanners look for it.
cp --parents --dereference --recursive /etc/os-release /usr/share/common-licenses "$root"
for file in "${programs[@]}" "${libraries[@]}" /usr/sbin/update-ca-certificates; do
  package=$(dpkg-query --search "*${file#/usr}" | grep -v ^diversion | sed -n '1s/:.*//p')
  dpkg-query --status "$package" >"$root/var/lib/dpkg/status.d/$package"
  copyright=/usr/share/doc/$package/copyright
  if [[ -e $copyright ]]; then install -D -m 644 "$copyright" "$root$copyright"; fi
done
