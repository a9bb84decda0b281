// Package manual_test keeps README.md and docs/ true to the source.
package manual_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const root = "../.."

// A structure is a struct type of the public API.
type structure struct {
	doc    string
	fields []field
}

// A field is one exported line of a structure.
type field struct {
	// names is empty for an embedded field.
	names []string
	// key is its name in a stack file.
	key string
	// of is the name of its type, or of that type's elements.
	of string
	// shape is "" for a plain value, and otherwise "*", "[]" or "map".
	shape string

	meaning, fallback, change string
}

// readSource returns the structures of packages spec and components, by name.
func readSource(t *testing.T) map[string]structure {
	structures := map[string]structure{}
	for _, path := range append(glob(t, "components/*.go"), glob(t, "components/spec/*.go")...) {
		if strings.HasSuffix(path, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments)
		require.NoError(t, err)
		for _, declaration := range file.Decls {
			group, ok := declaration.(*ast.GenDecl)
			if !ok || group.Tok != token.TYPE {
				continue
			}
			named := group.Specs[0].(*ast.TypeSpec)
			if body, ok := named.Type.(*ast.StructType); ok && named.Name.IsExported() {
				structures[named.Name.Name] = structure{sentences(group.Doc), fieldsOf(body)}
			}
		}
	}
	return structures
}

var settingComment = regexp.MustCompile(`^(.+?) (?:Default: (.+?)|(Required.*?))\. A change (.+)$`)

func fieldsOf(body *ast.StructType) []field {
	var fields []field
	for _, line := range body.Fields.List {
		f := field{meaning: sentences(line.Doc)}
		f.of, f.shape = typeOf(line.Type)
		for _, name := range line.Names {
			f.names = append(f.names, name.Name)
		}
		if line.Tag != nil {
			f.key, _, _ = strings.Cut(reflect.StructTag(strings.Trim(line.Tag.Value, "`")).Get("config"), ",")
		}
		if parts := settingComment.FindStringSubmatch(f.meaning); parts != nil {
			f.meaning, f.fallback, f.change = parts[1], parts[2]+parts[3], parts[4]
		}
		if f.names == nil || token.IsExported(f.names[0]) {
			fields = append(fields, f)
		}
	}
	return fields
}

func typeOf(expression ast.Expr) (name, shape string) {
	switch e := expression.(type) {
	case *ast.Ident:
		name = e.Name
	case *ast.SelectorExpr:
		name = e.Sel.Name
	case *ast.StarExpr:
		name, _ = typeOf(e.X)
		shape = "*"
	case *ast.ArrayType:
		name, _ = typeOf(e.Elt)
		shape = "[]"
	case *ast.MapType:
		name, _ = typeOf(e.Value)
		shape = "map"
	}
	return name, shape
}

// below returns how the keys of the field's own fields start.
func (f field) below() string {
	if f.names == nil {
		return ""
	}
	return f.key + map[string]string{"[]": "[]", "map": ".NAME"}[f.shape] + "."
}

func sentences(comment *ast.CommentGroup) string {
	return strings.Join(strings.Fields(comment.Text()), " ")
}

func glob(t *testing.T, pattern string) []string {
	paths, err := filepath.Glob(filepath.Join(root, pattern))
	require.NoError(t, err)
	require.NotEmpty(t, paths, pattern)
	return paths
}

func read(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}
