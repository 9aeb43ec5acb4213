# shellcheck shell=sh disable=SC2154
# Each `mount_NAME` mounts one file system twice, at $folder/first and $folder/second.
# Where the guest is also the server, $folder/server is the disk behind the two.

# new_disk PLACE TYPE MKFS_OPTION...: formats a disk in memory, and mounts it at $folder/PLACE.
device=/dev/ram0
new_disk() {
    at=$1 type=$2
    shift 2
    modprobe brd rd_nr=1 rd_size=327680
    modprobe "$type"
    "mkfs.$type" "$@" $device >/dev/null
    mkdir -p "$folder/$at"
    mount -t "$type" $device "$folder/$at"
}

mount_local() {
    new_disk first "$@"
    mount -t "$1" $device "$folder/second"
}
mount_xfs() { mount_local xfs -q; }
mount_btrfs() { mount_local btrfs -q; }
mount_exfat() { mount_local exfat; }

mount_9p() {
    for tag in first second; do mount -t 9p -o trans=virtio $tag "$folder/$tag"; done
}

start_nfs_server() {
    mkdir -p /run/rpcbind /var/lib/nfs/v4recovery
    touch /var/lib/nfs/etab /var/lib/nfs/rmtab /etc/exports
    modprobe nfsd
    mount -t nfsd nfsd /proc/fs/nfsd
    rpcbind
    rpc.mountd
    rpc.nfsd --grace-time 10 4
    # A new server refuses version 4 opens until its grace period is over.
    echo Y >/proc/fs/nfsd/v4_end_grace || sleep 12
}

# mount_nfs FIRST_OPTIONS SECOND_OPTIONS
mount_nfs() {
    new_disk server ext4 -q -b 4096 -I 256
    start_nfs_server
    exportfs -o "rw,sync,fsid=1,no_root_squash,no_subtree_check" "127.0.0.1:$folder/server"
    # `nosharecache` gives each mount its own caches, as on another machine. They keep their defaults.
    mount.nfs "127.0.0.1:$folder/server" "$folder/first" -n -o "$1,nosharecache"
    mount.nfs "127.0.0.1:$folder/server" "$folder/second" -n -o "$2,nosharecache"
}
mount_nfs3() { mount_nfs vers=3,nolock vers=3,nolock; }
# Mounts of one minor version would be one client to the server, which then never
# tells the cache of one about a change through the other.
mount_nfs4() { mount_nfs vers=4.2 vers=4.1; }
mount_nfs_mixed() { mount_nfs vers=3,nolock vers=4.2; }

mount_smb() {
    new_disk server ext4 -q -b 4096 -I 256
    mkdir -p /etc/samba /run/samba /var/lib/samba/private /var/cache/samba /var/log/samba
    cat >/etc/samba/smb.conf <<END
[global]
interfaces = 127.0.0.1
bind interfaces only = yes
load printers = no
[share]
path = $folder/server
read only = no
END
    printf 'test\ntest\n' | smbpasswd -s -a root >/dev/null
    smbd
    until netstat -ltn | grep -q ':445 '; do sleep 0.2; done
    login=ip=127.0.0.1,username=root,password=test
    mount -t cifs -o $login //127.0.0.1/share "$folder/first"
    # With a connection of its own, it is another client to the server.
    mount -t cifs -o $login,nosharesock //127.0.0.1/share "$folder/second"
}
