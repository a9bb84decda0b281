// Package scripts holds the shell that runs on hosts, and cuts it down to what
// one step needs. It is not public API.
//
// The files define functions and nothing else. Those in host/ serve every
// system; each other folder is one system's, with its own namespace.
package scripts

import (
	"bytes"
	"embed"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

//go:embed */*.sh
var sources embed.FS

// Source returns the named functions and all that they call, minified.
func Source(system string, functions ...string) (string, error) {
	needed, err := reach(system, functions)
	if err != nil {
		return "", err
	}
	return minify(needed)
}

type definitions map[string]*syntax.FuncDecl

func reach(system string, functions []string) (definitions, error) {
	defined, err := parse("host", system)
	if err != nil {
		return nil, err
	}
	needed := definitions{}
	for _, name := range functions {
		if defined[name] == nil {
			return nil, fmt.Errorf("scripts: %s defines no function %s", system, name)
		}
		collect(name, defined, needed)
	}
	return needed, nil
}

func minify(functions definitions) (string, error) {
	var text bytes.Buffer
	printer := syntax.NewPrinter(syntax.Minify(true))
	for _, name := range slices.Sorted(maps.Keys(functions)) {
		if err := printer.Print(&text, functions[name]); err != nil {
			return "", err
		}
		text.WriteByte('\n')
	}
	return text.String(), nil
}

// collect takes any bare word that names a function for a call of it, which
// also finds functions that are passed as arguments.
func collect(name string, defined, needed definitions) {
	if defined[name] == nil || needed[name] != nil {
		return
	}
	needed[name] = defined[name]
	syntax.Walk(defined[name].Body, func(node syntax.Node) bool {
		if word, ok := node.(*syntax.Word); ok {
			collect(word.Lit(), defined, needed)
		}
		return true
	})
}

func parse(folders ...string) (definitions, error) {
	defined := definitions{}
	for _, folder := range slices.Compact(folders) {
		paths, err := fs.Glob(sources, folder+"/*.sh")
		if err != nil {
			return nil, err
		}
		for _, path := range paths {
			if err := parseFile(path, defined); err != nil {
				return nil, err
			}
		}
	}
	return defined, nil
}

func parseFile(path string, defined definitions) error {
	source, err := sources.ReadFile(path)
	if err != nil {
		return err
	}
	file, err := syntax.NewParser().Parse(bytes.NewReader(source), path)
	if err != nil {
		return err
	}
	for _, statement := range file.Stmts {
		function, ok := statement.Cmd.(*syntax.FuncDecl)
		if !ok || defined[function.Name.Value] != nil {
			return fmt.Errorf("scripts: %s:%s: expected a function with a name of its own", path, statement.Pos())
		}
		defined[function.Name.Value] = function
	}
	return nil
}
