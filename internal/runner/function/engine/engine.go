// Package engine is QuickJS behind a small API, and the only package that knows it.
//
// The engine keeps everything in one block of memory. Copying that block back from an
// Image gives each call a fresh JavaScript world, far quicker than building one.
package engine

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"sync"
	"unsafe"

	"modernc.org/libc"
	qjs "modernc.org/libquickjs"
)

const (
	// MemoryLimit is how much a script may allocate.
	MemoryLimit = 128 << 20
	// collectEvery spares a small call the search for cycles.
	collectEvery = 1 << 20
)

// ErrMemory is the value that a method panics with when a script passes MemoryLimit.
// After any panic the engine can only be closed.
var ErrMemory = errors.New("out of memory")

// QuickJS calls back through plain functions, so a process has one engine at a time.
var (
	turn    sync.Mutex
	current *Engine
)

// Bytecode is compiled JavaScript. The engine trusts it, so it must come from Compile.
type Bytecode []byte

// Exception is something that JavaScript threw.
type Exception struct{ Message, Stack string }

func (e *Exception) Error() string { return e.Message }

// Engine is one JavaScript world, for one goroutine.
type Engine struct {
	tls              *libc.TLS
	heap             *heap
	runtime, context uintptr
	undefined        qjs.TJSValue
	driver           qjs.TJSValue
	natives          []Native
	seed             uint64
}

// Open makes an engine, waiting until any other is closed.
func Open() (*Engine, error) {
	memory, err := newHeap()
	if err != nil {
		return nil, err
	}
	turn.Lock()
	e := &Engine{tls: libc.NewTLS(), heap: memory, undefined: qjs.TJSValue{Ftag: qjs.EJS_TAG_UNDEFINED}}
	current = e
	functions := memory.allocate(unsafe.Sizeof(qjs.TJSMallocFunctions{}))
	*at[qjs.TJSMallocFunctions](functions) = allocator()
	e.runtime = qjs.XJS_NewRuntime2(e.tls, functions, 0)
	e.context = qjs.XJS_NewContext(e.tls, e.runtime)
	return e, nil
}

// Close frees the engine.
func (e *Engine) Close() {
	e.heap.close()
	e.tls.Close()
	current = nil
	turn.Unlock()
}

// CompileScript compiles a classic script. Its functions keep no source text.
func (e *Engine) CompileScript(name string, source []byte) (Bytecode, error) {
	qjs.XJS_SetStripInfo(e.tls, e.runtime, qjs.MJS_STRIP_SOURCE)
	defer qjs.XJS_SetStripInfo(e.tls, e.runtime, 0)
	return e.compile(name, source, qjs.MJS_EVAL_TYPE_GLOBAL)
}

// CompileModule compiles an ECMAScript module.
func (e *Engine) CompileModule(name string, source []byte) (Bytecode, error) {
	return e.compile(name, source, qjs.MJS_EVAL_TYPE_MODULE)
}

func (e *Engine) compile(name string, source []byte, flags int32) (Bytecode, error) {
	file, text := e.copyIn([]byte(name)), e.copyIn(source)
	defer e.freeCopy(file)
	defer e.freeCopy(text)
	compiled := qjs.XJS_Eval(e.tls, e.context, text, qjs.Tsize_t(len(source)), file, flags|qjs.MJS_EVAL_FLAG_COMPILE_ONLY)
	if err := e.check(compiled); err != nil {
		return nil, err
	}
	defer e.free(compiled)
	length := e.tls.Alloc(8)
	defer e.tls.Free(8)
	code := qjs.XJS_WriteObject(e.tls, e.context, length, compiled, qjs.MJS_WRITE_OBJ_BYTECODE)
	if code == 0 {
		return nil, e.exception()
	}
	defer e.freeCopy(code)
	return bytes.Clone(bytesAt(code, uintptr(*at[qjs.Tsize_t](length)))), nil
}

func (e *Engine) read(code Bytecode) qjs.TJSValue {
	data := e.copyIn(code)
	defer e.freeCopy(data)
	return qjs.XJS_ReadObject(e.tls, e.context, data, qjs.Tsize_t(len(code)), qjs.MJS_READ_OBJ_BYTECODE)
}

// AddModule lets import() find a module under the name that it was compiled with.
func (e *Engine) AddModule(code Bytecode) error { return e.check(e.read(code)) }

// Boot runs a script that evaluates to a function, and calls that with an object of the natives.
// What it returns is the driver: the object whose methods Call calls.
func (e *Engine) Boot(script Bytecode, natives []Native) error {
	e.natives = natives
	host := qjs.XJS_NewObject(e.tls, e.context)
	for index, native := range natives {
		name := e.copyIn([]byte(native.Name))
		function := qjs.XJS_NewCFunction2(e.tls, e.context, callback(onNative), name, 0, qjs.EJS_CFUNC_generic_magic, int32(index))
		qjs.XJS_SetPropertyStr(e.tls, e.context, host, name, function)
		e.freeCopy(name)
	}
	e.driver = e.apply(e.toJS(Script(script)), host)
	qjs.XJS_SetHostPromiseRejectionTracker(e.tls, e.runtime, callback(onRejection), 0)
	return e.check(e.driver)
}

// Call calls a method of the driver, and then runs promise jobs until there are none.
func (e *Engine) Call(method string, args ...Value) error {
	values := make([]qjs.TJSValue, 0, 4)
	for _, arg := range args {
		value := e.toJS(arg)
		if err := e.check(value); err != nil {
			return err
		}
		values = append(values, value)
	}
	err := e.invoke(method, values...)
	for _, value := range values {
		e.free(value)
	}
	context := e.tls.Alloc(8)
	defer e.tls.Free(8)
	for err == nil && qjs.XJS_IsJobPending(e.tls, e.runtime) != 0 {
		if qjs.XJS_ExecutePendingJob(e.tls, e.runtime, context) < 0 {
			err = e.exception()
		}
	}
	return err
}

func (e *Engine) invoke(method string, args ...qjs.TJSValue) error {
	function := e.property(e.driver, method)
	defer e.free(function)
	result := e.apply(function, args...)
	defer e.free(result)
	return e.check(result)
}

func (e *Engine) apply(function qjs.TJSValue, args ...qjs.TJSValue) qjs.TJSValue {
	size := valueBytes * (len(args) + 1)
	values := e.tls.Alloc(size)
	defer e.tls.Free(size)
	copy(unsafe.Slice(at[qjs.TJSValue](values), len(args)), args)
	return qjs.XJS_Call(e.tls, e.context, function, e.undefined, int32(len(args)), values)
}

func (e *Engine) property(object qjs.TJSValue, name string) qjs.TJSValue {
	key := e.copyIn([]byte(name))
	defer e.freeCopy(key)
	return qjs.XJS_GetPropertyStr(e.tls, e.context, object, key)
}

func (e *Engine) free(value qjs.TJSValue) { qjs.XFreeValue(e.tls, e.context, value) }

func (e *Engine) check(value qjs.TJSValue) error {
	if value.Ftag == qjs.EJS_TAG_EXCEPTION {
		return e.exception()
	}
	return nil
}

func (e *Engine) exception() error {
	thrown := qjs.XJS_GetException(e.tls, e.context)
	parts := Args{e, []qjs.TJSValue{thrown}}
	if qjs.XJS_IsError(e.tls, e.context, thrown) != 0 {
		parts.values = append(parts.values, e.property(thrown, "stack"))
	}
	return &Exception{Message: parts.Text(0), Stack: parts.Text(1)}
}

func (e *Engine) dropException() { e.free(qjs.XJS_GetException(e.tls, e.context)) }

// Image is the engine's whole state at one moment. It fits only the engine that made it.
type Image struct {
	contents []byte
	cursor   cursor
}

// Size is the memory that the image holds.
func (i *Image) Size() int { return len(i.contents) }

// Snapshot copies the present state. It gives nil if the state has outgrown the heap's first mapping.
func (e *Engine) Snapshot() *Image {
	if len(e.heap.extra) > 0 {
		return nil
	}
	qjs.XJS_SetGCThreshold(e.tls, e.runtime, qjs.Tsize_t(2*len(e.heap.used())+collectEvery))
	return &Image{bytes.Clone(e.heap.used()), e.heap.cursor}
}

// Restore goes back to an image, wipes all that came after it, and gives Math.random a new seed.
func (e *Engine) Restore(image *Image) {
	e.heap.reset(image.contents, &image.cursor)
	e.Seed(rand.Uint64()) //nolint:gosec // Math.random promises no secrecy
}

// Seed decides what Math.random gives from now on.
func (e *Engine) Seed(seed uint64) {
	e.seed = seed | 1 // from zero it would give only zeros
	at[qjs.TJSContext](e.context).Frandom_state = e.seed
}

// DrewRandom reports whether Math.random was called since Restore.
func (e *Engine) DrewRandom() bool { return at[qjs.TJSContext](e.context).Frandom_state != e.seed }
