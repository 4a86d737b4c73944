// Package globals is what a function finds besides the language itself. The objects
// are JavaScript, in js/, and each file is loaded when a script first reaches for it.
// The work behind them is done by Go libraries.
package globals

import (
	"embed"
	"io"
	"path"
	"slices"

	"github.com/errand-run/errand/internal/runner/function/engine"
)

//go:embed js/*.js
var files embed.FS

// Install readies a new engine for functions, and returns its image.
// The worker's natives act on the call; varies is told whenever a script uses one, or reads from random.
func Install(e *engine.Engine, worker []engine.Native, random io.Reader, varies func()) (*engine.Image, error) {
	varying := slices.Concat(worker, randomNatives(random))
	for i, native := range varying {
		varying[i].Run = func(args engine.Args) (engine.Value, error) {
			varies()
			return native.Run(args)
		}
	}
	library := library{e, map[string]engine.Bytecode{}}
	natives := slices.Concat(varying, []engine.Native{{Name: "load", Run: library.load}}, pureNatives())

	// Compiling leaves gaps in the heap, which every call would pay to copy.
	empty := e.Snapshot()
	source, err := files.ReadFile("js/loader.js")
	if err != nil {
		return nil, err
	}
	loader, err := e.CompileScript("errand:loader.js", source)
	if err != nil {
		return nil, err
	}
	for _, name := range []string{"driver.js", "scope.js", "language.js"} {
		if _, err := library.compile(name); err != nil {
			return nil, err
		}
	}
	e.Restore(empty)
	if err := e.Boot(loader, natives); err != nil {
		return nil, err
	}
	return e.Snapshot(), nil
}

// library compiles each file once in a worker's life.
type library struct {
	engine   *engine.Engine
	compiled map[string]engine.Bytecode
}

func (l library) load(args engine.Args) (engine.Value, error) {
	code, err := l.compile(path.Base(args.Text(0)))
	return engine.Script(code), err
}

func (l library) compile(name string) (engine.Bytecode, error) {
	if code, ok := l.compiled[name]; ok {
		return code, nil
	}
	source, err := files.ReadFile("js/" + name)
	if err != nil {
		return nil, err
	}
	code, err := l.engine.CompileScript("errand:"+name, slices.Concat([]byte(`(function (host, require, module) {"use strict";`), source, []byte("})")))
	if err == nil {
		l.compiled[name] = code
	}
	return code, err
}
