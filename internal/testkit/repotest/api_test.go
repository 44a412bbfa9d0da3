package repotest

import (
	"fmt"
	"go/types"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"
)

func TestTheGoAPIIsKept(t *testing.T) {
	var lines []string
	for _, p := range load(t, packages.Config{}, publicPackages(t)...) {
		a := api{pkg: p.Types}
		for _, name := range p.Types.Scope().Names() {
			if object := p.Types.Scope().Lookup(name); object.Exported() {
				a.describe(object)
			}
		}
		lines = append(lines, a.lines...)
	}
	Golden(t, "go.txt", lines)
}

// api describes a package with one line for each thing that a program can depend
// on, so that an addition only adds lines.
type api struct {
	pkg   *types.Package
	lines []string
}

func (a *api) add(words ...string) {
	a.lines = append(a.lines, strings.TrimPrefix(a.pkg.Path(), module[:strings.LastIndex(module, "/")+1])+": "+strings.Join(words, " "))
}

func (a *api) describe(object types.Object) {
	switch object := object.(type) {
	case *types.Const:
		a.add("const", object.Name(), a.text(object.Type()), "=", object.Val().ExactString())
	case *types.Var:
		a.add("var", object.Name(), a.text(object.Type()))
	case *types.Func:
		a.add("func", object.Name()+a.signature(object.Signature()))
	case *types.TypeName:
		a.describeType(object)
	}
}

func (a *api) describeType(object *types.TypeName) {
	t, name := object.Type(), object.Name()
	if generic, ok := t.(interface{ TypeParams() *types.TypeParamList }); ok {
		name += a.typeParams(generic.TypeParams())
	}
	switch under := t.Underlying().(type) {
	case *types.Struct:
		a.add("type", name, "struct")
		for field := range under.Fields() {
			if field.Exported() && field.Embedded() {
				a.add("type", name, "embeds", a.text(field.Type()))
			} else if field.Exported() {
				a.add("type", name, "field", field.Name(), a.text(field.Type()))
			}
		}
	case *types.Interface:
		// On one line, since a new method breaks those who implement it.
		var methods []string
		for method := range under.Methods() {
			methods = append(methods, method.Name()+a.signature(method.Signature()))
		}
		a.add("type", name, "interface {", strings.Join(methods, "; "), "}")
	default:
		if !hidden(under) {
			a.add("type", name, a.text(under))
		} else {
			a.add("type", name, "opaque")
		}
	}
	ofValue := types.NewMethodSet(t)
	for selection := range types.NewMethodSet(types.NewPointer(t)).Methods() {
		if method := selection.Obj(); method.Exported() {
			receiver := "(*" + object.Name() + ")"
			if ofValue.Lookup(method.Pkg(), method.Name()) != nil {
				receiver = "(" + object.Name() + ")"
			}
			a.add("type", name, "method", receiver, method.Name()+a.signature(selection.Type().(*types.Signature)))
		}
	}
}

// hidden says whether t is a function that sets unexported options.
func hidden(t types.Type) bool {
	if signature, ok := t.(*types.Signature); ok && signature.Params().Len() == 1 {
		if pointer, ok := signature.Params().At(0).Type().(*types.Pointer); ok {
			named, ok := pointer.Elem().(*types.Named)
			return ok && !named.Obj().Exported()
		}
	}
	return false
}

func (a *api) signature(s *types.Signature) string {
	return a.typeParams(s.TypeParams()) + strings.TrimPrefix(a.text(s), "func")
}

// unnamed drops the names of parameters and results, which are free to change.
func unnamed(t types.Type) types.Type {
	s, ok := t.(*types.Signature)
	if !ok {
		return t
	}
	strip := func(tuple *types.Tuple) *types.Tuple {
		var vars []*types.Var
		for v := range tuple.Variables() {
			vars = append(vars, types.NewParam(0, nil, "", unnamed(v.Type())))
		}
		return types.NewTuple(vars...)
	}
	return types.NewSignatureType(nil, nil, nil, strip(s.Params()), strip(s.Results()), s.Variadic())
}

func (a *api) typeParams(list *types.TypeParamList) string {
	if list.Len() == 0 {
		return ""
	}
	var params []string
	for param := range list.TypeParams() {
		params = append(params, fmt.Sprint(param.Obj().Name(), " ", a.text(param.Constraint())))
	}
	return "[" + strings.Join(params, ", ") + "]"
}

func (a *api) text(t types.Type) string {
	return types.TypeString(unnamed(t), func(p *types.Package) string {
		if p.Path() == a.pkg.Path() {
			return ""
		}
		return p.Name()
	})
}
