//go:build linux

package sandbox

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/opencontainers/runtime-spec/specs-go"
	"golang.org/x/sys/unix"
)

const (
	hostname = "sandbox"
	// initLine is a machine's first process. It reaps orphans while it waits for the end of its input,
	// so a machine ends with the server, however that ends.
	initLine = `trap '' INT; printf +; until (read -r _; :); do :; done`
)

// capabilities let root own files, install packages and change user. It cannot mount, change
// routes, send raw packets or make devices.
var capabilities = map[string]int{
	"CAP_AUDIT_WRITE": unix.CAP_AUDIT_WRITE, "CAP_CHOWN": unix.CAP_CHOWN, "CAP_DAC_OVERRIDE": unix.CAP_DAC_OVERRIDE,
	"CAP_FOWNER": unix.CAP_FOWNER, "CAP_FSETID": unix.CAP_FSETID, "CAP_KILL": unix.CAP_KILL,
	"CAP_NET_BIND_SERVICE": unix.CAP_NET_BIND_SERVICE, "CAP_SETFCAP": unix.CAP_SETFCAP, "CAP_SETGID": unix.CAP_SETGID,
	"CAP_SETPCAP": unix.CAP_SETPCAP, "CAP_SETUID": unix.CAP_SETUID, "CAP_SYS_CHROOT": unix.CAP_SYS_CHROOT,
}

// shell describes a script run by root in the machine.
func (m *Machine) shell(script string, args, env []string, mark mark) *specs.Process {
	names := slices.Sorted(maps.Keys(capabilities))
	process := &specs.Process{
		Args: append([]string{"/bin/sh", "-c", script, "sh"}, args...), Env: env, Cwd: "/", NoNewPrivileges: true,
		Capabilities: &specs.LinuxCapabilities{Bounding: names, Effective: names, Permitted: names},
		Rlimits:      []specs.POSIXRlimit{{Type: "RLIMIT_LOCKS", Soft: uint64(mark), Hard: uint64(mark)}, {Type: "RLIMIT_CORE"}},
	}
	if !m.support.ProcessLimit {
		// This stops an accident. It is no limit, as each user of the machine has its own count.
		most := uint64(m.limits.Processes)
		process.Rlimits = append(process.Rlimits, specs.POSIXRlimit{Type: "RLIMIT_NPROC", Soft: most, Hard: most})
	}
	return process
}

func (m *Machine) spec(ids idMaps) *specs.Spec {
	mount := func(kind, at, options string) specs.Mount {
		return specs.Mount{Type: kind, Source: kind, Destination: at, Options: strings.Split(options, ",")}
	}
	spec := &specs.Spec{
		Version: "1.1.0", Hostname: hostname, Root: &specs.Root{Path: m.root()}, Process: m.shell(initLine, nil, nil, initMark),
		Mounts: []specs.Mount{
			mount("proc", "/proc", "nosuid,noexec,nodev"),
			mount("sysfs", "/sys", "nosuid,noexec,nodev,ro"),
			// Files in memory count against the limit and outlive their writer, so they may not fill it.
			mount("tmpfs", "/dev", "nosuid,mode=755,size=1m,nr_inodes=1k"),
			mount("tmpfs", "/dev/shm", fmt.Sprintf("nosuid,nodev,mode=1777,size=%dm,nr_inodes=4k", m.limits.MemoryMiB/4)),
			mount("devpts", "/dev/pts", "nosuid,noexec,newinstance,ptmxmode=0666,mode=0620,gid=5,max=64"),
		},
		Linux: &specs.Linux{
			UIDMappings: ids.users, GIDMappings: ids.groups, Seccomp: seccomp(),
			Resources:     m.resources(), // in a cgroup that runc names after the id
			Sysctl:        map[string]string{"net.ipv4.ping_group_range": "0 0"},
			ReadonlyPaths: strings.Fields("/proc/bus /proc/fs /proc/irq /proc/sys /proc/sysrq-trigger"),
			MaskedPaths: strings.Fields(`/proc/acpi /proc/asound /proc/cmdline /proc/interrupts /proc/kcore /proc/keys /proc/latency_stats
				/proc/sched_debug /proc/scsi /proc/timer_list /sys/devices/virtual/powercap /sys/firmware`),
		},
	}
	for _, kind := range strings.Fields("user mount pid network ipc uts cgroup") {
		spec.Linux.Namespaces = append(spec.Linux.Namespaces, specs.LinuxNamespace{Type: specs.LinuxNamespaceType(kind)})
	}
	return spec
}

func (m *Machine) resources() *specs.LinuxResources {
	var resources specs.LinuxResources
	if m.support.MemoryLimit {
		bytes := int64(m.limits.MemoryMiB) << 20
		resources.Memory = &specs.LinuxMemory{Limit: &bytes}
		if ownCgroups().countsSwap() {
			resources.Memory.Swap = &bytes
		}
	}
	if m.support.CPULimit {
		resources.CPU = &specs.LinuxCPU{Quota: new(int64(m.limits.CPUs * 100_000)), Period: new(uint64(100_000))}
	}
	if m.support.ProcessLimit {
		resources.Pids = &specs.LinuxPids{Limit: new(int64(m.limits.Processes))}
	}
	return &resources
}

// seccomp allows what ordinary programs call. The rest answer ENOSYS, on which programs fall back:
// mounts, namespaces, modules, keyrings, BPF, io_uring, perf, userfaultfd, clocks and the like.
func seccomp() *specs.LinuxSeccomp {
	const namespaces = unix.CLONE_NEWNS | unix.CLONE_NEWUSER | unix.CLONE_NEWPID | unix.CLONE_NEWNET | unix.CLONE_NEWIPC | unix.CLONE_NEWUTS | unix.CLONE_NEWCGROUP
	profile := &specs.LinuxSeccomp{DefaultAction: specs.ActErrno, DefaultErrnoRet: new(uint(unix.ENOSYS))}
	allow := func(names string, args ...specs.LinuxSeccompArg) {
		profile.Syscalls = append(profile.Syscalls, specs.LinuxSyscall{Names: strings.Fields(names), Action: specs.ActAllow, Args: args})
	}
	allow(ordinaryCalls)
	allow("clone unshare", specs.LinuxSeccompArg{Op: specs.OpMaskedEqual, Value: namespaces})
	// Other families, such as vsock, are not confined by a network namespace.
	for _, family := range []uint64{unix.AF_UNIX, unix.AF_INET, unix.AF_INET6, unix.AF_NETLINK} {
		allow("socket socketpair", specs.LinuxSeccompArg{Op: specs.OpEqualTo, Value: family})
	}
	// fallocate would take a whole disk at once. Programs know this answer from file systems that lack it.
	profile.Syscalls = append(profile.Syscalls, specs.LinuxSyscall{Names: []string{"fallocate"}, Action: specs.ActErrno, ErrnoRet: new(uint(unix.EOPNOTSUPP))})
	return profile
}

// ordinaryCalls are, by paragraph: files; waiting; memory; processes; signals and time; users; sockets and IPC.
const ordinaryCalls = `
access chdir chmod chown chroot close close_range copy_file_range creat dup dup2 dup3 faccessat faccessat2 fadvise64
fchdir fchmod fchmodat fchmodat2 fchown fchownat fcntl fdatasync fgetxattr flistxattr flock fremovexattr fsetxattr fstat fstatfs
fsync ftruncate futimesat getcwd getdents getdents64 getxattr ioctl lchown lgetxattr link linkat listxattr llistxattr lremovexattr
lseek lsetxattr lstat mkdir mkdirat mknod mknodat newfstatat open openat openat2 pipe pipe2 pread64 preadv preadv2 pwrite64 pwritev
pwritev2 read readahead readlink readlinkat readv removexattr rename renameat renameat2 rmdir sendfile setxattr splice stat statfs
statx symlink symlinkat sync sync_file_range syncfs tee truncate umask unlink unlinkat utime utimensat utimes write writev

epoll_create epoll_create1 epoll_ctl epoll_pwait epoll_pwait2 epoll_wait eventfd eventfd2 futex futex_waitv inotify_add_watch
inotify_init inotify_init1 inotify_rm_watch io_cancel io_destroy io_getevents io_setup io_submit poll ppoll pselect6 select

brk get_mempolicy madvise membarrier memfd_create mincore mlock mlock2 mlockall mmap mprotect mremap msync munlock munlockall
munmap pkey_alloc pkey_free pkey_mprotect

arch_prctl execve execveat exit exit_group fork get_robust_list getcpu getpgid getpgrp getpid getppid getpriority getrandom
getrlimit getrusage getsid gettid ioprio_get ioprio_set landlock_add_rule landlock_create_ruleset landlock_restrict_self pidfd_open
prctl prlimit64 ptrace restart_syscall rseq sched_get_priority_max sched_get_priority_min sched_getaffinity sched_getattr
sched_getparam sched_getscheduler sched_rr_get_interval sched_setaffinity sched_setattr sched_setparam sched_setscheduler sched_yield
seccomp set_robust_list set_tid_address setpgid setpriority setrlimit setsid sysinfo uname vfork wait4 waitid

alarm clock_getres clock_gettime clock_nanosleep getitimer gettimeofday kill nanosleep pause pidfd_send_signal rt_sigaction
rt_sigpending rt_sigprocmask rt_sigqueueinfo rt_sigreturn rt_sigsuspend rt_sigtimedwait rt_tgsigqueueinfo setitimer sigaltstack
signalfd signalfd4 tgkill time timer_create timer_delete timer_getoverrun timer_gettime timer_settime timerfd_create timerfd_gettime
timerfd_settime times tkill

capget capset getegid geteuid getgid getgroups getresgid getresuid getuid setfsgid setfsuid setgid setgroups setregid setresgid
setresuid setreuid setuid

accept accept4 bind connect getpeername getsockname getsockopt listen recvfrom recvmmsg recvmsg sendmmsg sendmsg sendto setsockopt
shutdown mq_getsetattr mq_notify mq_open mq_timedreceive mq_timedsend mq_unlink msgctl msgget msgrcv msgsnd semctl semget semop
semtimedop shmat shmctl shmdt shmget`
