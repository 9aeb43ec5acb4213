# shellcheck shell=bash
# Debian's packages for the host and the guest. They are unpacked into a cache that all
# checkouts share, not installed, so no server starts on this machine.
cache=${XDG_CACHE_HOME:-$HOME/.cache}/mkit-locks/mounts

# unpack NAME PACKAGE...: prints a folder that has the packages and all that they depend on.
unpack() (
    set -e
    folder=$cache/$1-$(cksum <<<"${*:2}" | cut -d' ' -f1)
    mkdir -p "$cache"
    exec 9>"$cache/lock"
    flock 9
    if [[ ! -d $folder ]]; then
        debs=$cache/debs
        rm -rf "$debs" "$folder.partial"
        mkdir -p "$debs/partial" "$cache/lists/partial"
        apt=(apt-get -qq -o Dir::State::lists="$cache/lists" -o Dir::State::status=/dev/null
            -o Dir::Cache="$cache" -o Dir::Cache::archives="$debs" -o Debug::NoLocking=1)
        "${apt[@]}" update >&2
        "${apt[@]}" install --yes --download-only --no-install-recommends "${@:2}" >&2
        for deb in "$debs"/*.deb; do dpkg-deb --extract "$deb" "$folder.partial"; done
        rm -r "$debs"
        mv "$folder.partial" "$folder"
    fi
    echo "$folder"
)
host=$(unpack host qemu-system-x86)
guest=$(unpack guest linux-image-amd64 kmod busybox-static libgcc-s1 strace util-linux \
    nfs-kernel-server samba e2fsprogs xfsprogs btrfs-progs exfatprogs)

# loader_of FOLDER: prints, a word to a line, the command that runs a program unpacked there.
loader_of() {
    printf '%s\n' "$1/lib/x86_64-linux-gnu/ld-linux-x86-64.so.2" \
        --library-path "$1/lib/x86_64-linux-gnu:$1/usr/lib/x86_64-linux-gnu"
}
mapfile -t from_host < <(loader_of "$host")
mapfile -t from_guest < <(loader_of "$guest")

kernel=$(echo "$guest"/boot/vmlinuz-*)
release=${kernel##*/vmlinuz-}
kmod() { "${from_guest[@]}" --argv0 "$1" "$guest/bin/kmod" "${@:2}"; }

# The guest's root is a real disk, as a machine's is. No run changes it.
disk=$guest.ext4
(
    flock 9
    [[ -f $disk ]] && exit
    kmod depmod -b "$guest" "$release"
    MKE2FS_CONFIG=$guest/etc/mke2fs.conf "${from_guest[@]}" "$guest/sbin/mke2fs" -q -F -t ext4 \
        -d "$guest" "$disk.partial" 2G >&2
    mv "$disk.partial" "$disk"
) 9>"$cache/lock"
