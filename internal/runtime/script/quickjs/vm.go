// Package quickjs binds the few calls of the QuickJS engine that a script
// worker needs. Unlike the engine's general wrapper, it names source files and
// hands memory exhaustion to the host.
//
// A process has at most one open VM, used by one goroutine at a time.
package quickjs

import (
	"math"
	"unsafe"

	"modernc.org/libc"
	lib "modernc.org/libquickjs"
)

// Host is what a VM calls out to.
type Host interface {
	// Receive gets the arguments of the function that VM.HostFunction returns.
	Receive(args []string)
	// OutOfMemory must not return.
	OutOfMemory()
}

// Value is a JavaScript value. It lives until VM.Release or VM.Close.
type Value = lib.TJSValue

// VM is a JavaScript heap with the standard globals and no others.
type VM struct {
	host             Host
	tls              *libc.TLS
	runtime, context uintptr
	limit, peak      uint64
	held             []Value
}

var current *VM

// Exception is a thrown error.
type Exception struct{ Name, Message, Stack string }

func (e *Exception) Error() string { return e.Name + ": " + e.Message }

// New opens a VM without a memory limit.
func New(host Host) *VM {
	vm := &VM{host: host, tls: libc.NewTLS(), limit: math.MaxInt}
	current = vm
	vm.runtime = lib.XJS_NewRuntime2(vm.tls, uintptr(unsafe.Pointer(&heapMethods)), 0)
	vm.context = lib.XJS_NewContext(vm.tls, vm.runtime)
	return vm
}

// Close frees the heap.
func (vm *VM) Close() {
	vm.Release(0)
	lib.XJS_FreeContext(vm.tls, vm.context)
	lib.XJS_FreeRuntime(vm.tls, vm.runtime)
	vm.tls.Close()
}

// Limit bounds the heap, in bytes.
func (vm *VM) Limit(bytes int64) { vm.limit = uint64(min(bytes, math.MaxInt)) }

// Peak is the largest that the heap has been, in bytes.
func (vm *VM) Peak() uint64 { return vm.peak }

// Mark notes which values exist, for Release.
func (vm *VM) Mark() int { return len(vm.held) }

// Release lets go of every Value handed out since the mark.
func (vm *VM) Release(mark int) {
	for _, v := range vm.held[mark:] {
		lib.XFreeValue(vm.tls, vm.context, v)
	}
	vm.held = vm.held[:mark]
}

// Compile parses a global script that may use await, and runs none of it.
func (vm *VM) Compile(name, source string) (Value, error) {
	return vm.compile(name, source, lib.MJS_EVAL_FLAG_ASYNC)
}

func (vm *VM) compile(name, source string, flags int32) (Value, error) {
	cName, cSource := vm.cString(name), vm.cString(source)
	defer libc.Xfree(vm.tls, cName)
	defer libc.Xfree(vm.tls, cSource)
	return vm.result(lib.XJS_Eval(vm.tls, vm.context, cSource, lib.Tsize_t(len(source)), cName, flags|lib.MJS_EVAL_FLAG_COMPILE_ONLY))
}

// Run starts a compiled script. It gives a promise of an object whose "value"
// is the script's completion value.
func (vm *VM) Run(script Value) (Value, error) {
	return vm.result(lib.XJS_EvalFunction(vm.tls, vm.context, lib.XDupValue(vm.tls, vm.context, script)))
}

// Bytecode compiles a script without await, for Load in this VM or a later one.
func (vm *VM) Bytecode(name, source string) (string, error) {
	script, err := vm.compile(name, source, 0)
	if err != nil {
		return "", err
	}
	size := vm.tls.Alloc(8)
	defer vm.tls.Free(8)
	code := lib.XJS_WriteObject(vm.tls, vm.context, size, script, lib.MJS_WRITE_OBJ_BYTECODE)
	defer lib.Xjs_free(vm.tls, vm.context, code)
	return goString(code, size), nil
}

// Load runs bytecode and gives its completion value.
func (vm *VM) Load(bytecode string) (Value, error) {
	code := vm.cString(bytecode)
	defer libc.Xfree(vm.tls, code)
	script, err := vm.result(lib.XJS_ReadObject(vm.tls, vm.context, code, lib.Tsize_t(len(bytecode)), lib.MJS_READ_OBJ_BYTECODE))
	if err != nil {
		return script, err
	}
	return vm.Run(script)
}

// Call calls a function. Its `this` is the function itself.
func (vm *VM) Call(fn Value, args ...Value) (Value, error) {
	size := (len(args) + 1) * int(unsafe.Sizeof(fn))
	argv := vm.tls.Alloc(size)
	defer vm.tls.Free(size)
	copy(unsafe.Slice(at[Value](argv), len(args)), args)
	return vm.result(lib.XJS_Call(vm.tls, vm.context, fn, fn, int32(len(args)), argv))
}

// RunJobs runs promise reactions until none is left.
func (vm *VM) RunJobs() {
	context := vm.tls.Alloc(8)
	defer vm.tls.Free(8)
	for lib.XJS_ExecutePendingJob(vm.tls, vm.runtime, context) != 0 {
		// Only a FinalizationRegistry callback can throw here, and nobody awaits it.
		lib.XFreeValue(vm.tls, vm.context, lib.XJS_GetException(vm.tls, vm.context))
	}
}

// Get reads a property.
func (vm *VM) Get(object Value, name string) Value {
	cName := vm.cString(name)
	defer libc.Xfree(vm.tls, cName)
	return vm.hold(lib.XJS_GetPropertyStr(vm.tls, vm.context, object, cName))
}

// String makes a JavaScript string.
func (vm *VM) String(text string) Value {
	bytes := vm.cString(text)
	defer libc.Xfree(vm.tls, bytes)
	return vm.hold(lib.XJS_NewStringLen(vm.tls, vm.context, bytes, lib.Tsize_t(len(text))))
}

// HostFunction makes a function that hands its arguments, as text, to the host.
func (vm *VM) HostFunction() Value {
	return vm.hold(lib.XJS_NewCFunction2(vm.tls, vm.context, function(callHost), 0, 0, lib.EJS_CFUNC_generic, 0))
}

func callHost(tls *libc.TLS, context uintptr, _ Value, argc int32, argv uintptr) Value {
	args := make([]string, argc)
	for i, arg := range unsafe.Slice(at[Value](argv), argc) {
		args[i] = current.text(arg)
	}
	current.host.Receive(args)
	return lib.XNewInt32(tls, context, 0)
}

func (vm *VM) hold(v Value) Value {
	vm.held = append(vm.held, v)
	return v
}

func (vm *VM) result(v Value) (Value, error) {
	if lib.XJS_HasException(vm.tls, vm.context) == 0 {
		return vm.hold(v), nil
	}
	thrown := vm.hold(lib.XJS_GetException(vm.tls, vm.context))
	field := func(name string) string { return vm.text(vm.Get(thrown, name)) }
	return vm.hold(v), &Exception{Name: field("name"), Message: field("message"), Stack: field("stack")}
}

func (vm *VM) text(v Value) string {
	size := vm.tls.Alloc(8)
	defer vm.tls.Free(8)
	bytes := lib.XJS_ToCStringLen2(vm.tls, vm.context, size, v, 0)
	defer lib.XJS_FreeCString(vm.tls, vm.context, bytes)
	return goString(bytes, size)
}

func (vm *VM) cString(text string) uintptr {
	bytes, err := libc.CString(text)
	if err != nil {
		vm.host.OutOfMemory()
	}
	return bytes
}

func goString(bytes, size uintptr) string {
	return string(unsafe.Slice(at[byte](bytes), *at[lib.Tsize_t](size)))
}
