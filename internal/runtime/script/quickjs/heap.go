package quickjs

import (
	"unsafe"

	"modernc.org/libc"
	lib "modernc.org/libquickjs"
	"modernc.org/memory"
)

// The engine allocates through these functions, so that running out of memory
// is the host's to handle. Its own limit throws an error that a script can
// catch, or that gets lost inside a promise job.
var (
	allocator   memory.Allocator
	heapMethods = lib.TJSMallocFunctions{
		Fjs_malloc:             function(malloc),
		Fjs_free:               function(free),
		Fjs_realloc:            function(realloc),
		Fjs_malloc_usable_size: function(usableSize),
	}
)

func malloc(tls *libc.TLS, state uintptr, size lib.Tsize_t) uintptr {
	return realloc(tls, state, 0, size)
}

func free(tls *libc.TLS, state, block uintptr) {
	realloc(tls, state, block, 0)
}

func realloc(tls *libc.TLS, state, block uintptr, size lib.Tsize_t) uintptr {
	// The engine reads the total to decide when to collect garbage.
	total := &at[lib.TJSMallocState](state).Fmalloc_size
	others := *total - usableSize(tls, block)
	if size > 0 && uint64(others)+uint64(size) > current.limit { //nolint:unconvert // the C types differ by platform
		current.host.OutOfMemory()
	}
	block, err := allocator.UintptrRealloc(block, int(size))
	if err != nil {
		current.host.OutOfMemory()
	}
	*total = others + usableSize(tls, block)
	current.peak = max(current.peak, uint64(*total)) //nolint:unconvert // likewise
	return block
}

func usableSize(_ *libc.TLS, block uintptr) lib.Tsize_t {
	return lib.Tsize_t(memory.UintptrUsableSize(block))
}

// at views an address of the engine's memory, which Go's collector does not manage.
func at[T any](address uintptr) *T {
	return *(**T)(unsafe.Pointer(&address))
}

// function returns a top-level Go function as the engine's function pointer.
func function[F any](f F) uintptr {
	return *(*uintptr)(unsafe.Pointer(&f))
}
