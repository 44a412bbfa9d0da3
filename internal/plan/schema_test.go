package plan

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"
)

func compileSchema(t *testing.T) *jsonschema.Schema {
	t.Helper()
	doc, err := jsonschema.UnmarshalJSON(strings.NewReader(Schema))
	if err != nil {
		t.Fatal(err)
	}
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("plan.json", doc); err != nil {
		t.Fatal(err)
	}
	return compiler.MustCompile("plan.json")
}

// validate judges text as an editor would.
func validate(schema *jsonschema.Schema, text string) error {
	var doc any
	if err := yaml.Unmarshal([]byte(text), &doc); err != nil {
		return err
	}
	data, err := json.Marshal(doc)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, &doc); err != nil {
		return err
	}
	return schema.Validate(doc)
}

// mappings collects the schema's objects with fixed keys, by their path in a plan.
func mappings(s *jsonschema.Schema, path string, into map[string]*jsonschema.Schema) map[string]*jsonschema.Schema {
	if len(s.Properties) > 0 {
		into[path] = s
	}
	for key, property := range s.Properties {
		mappings(property, subkey(path, key), into)
	}
	for _, option := range s.OneOf {
		mappings(option, path, into)
	}
	if each, ok := s.AdditionalProperties.(*jsonschema.Schema); ok {
		mappings(each, path+".KIND", into)
	}
	if items, ok := s.Items.(*jsonschema.Schema); ok {
		mappings(items, path, into)
	}
	return into
}

func TestSchemaAndManualHaveEveryKey(t *testing.T) {
	manual, err := os.ReadFile("../../docs/plan.md")
	if err != nil {
		t.Fatal(err)
	}
	objects := mappings(compileSchema(t), "", map[string]*jsonschema.Schema{})
	same(t, "mappings in the schema", len(objects), len(sections))
	for _, section := range sections {
		same(t, "keys of "+section.path, slices.Sorted(maps.Keys(objects[section.path].Properties)), slices.Sorted(slices.Values(section.keys)))
		for _, key := range section.keys {
			if !regexp.MustCompile("(?m)^\\| [^|]*`" + key + "`").Match(manual) {
				t.Errorf("no table in docs/plan.md has the key %s", subkey(section.path, key))
			}
		}
	}
	for _, name := range ownVariables {
		if !strings.Contains(string(manual), "| `CONVENE_"+name+"`") {
			t.Errorf("docs/plan.md lacks CONVENE_%s", name)
		}
	}
}

func TestSchemaHasTheParsersChoicesAndDefaults(t *testing.T) {
	objects := mappings(compileSchema(t), "", map[string]*jsonschema.Schema{})
	for path, frame := range map[string]string{
		"":           work + pair + "KEY",
		"cluster":    work + pair + "cluster: {KEY}",
		"committees": work + "committees: {file: x, KEY}",
		"roles":      roles + "- {name: s, command: x, ready: x, KEY}\n- {name: c, command: x}",
	} {
		for key, property := range objects[path].Properties {
			with := func(v string) string { return strings.Replace(frame, "KEY", key+": "+v, 1) }
			if property.Default != nil {
				text, _ := json.Marshal(*property.Default)
				same(t, "default of "+key, mustParse(t, with(string(text))), mustParse(t, strings.Replace(frame, "KEY", "", 1)))
			}
			if property.Enum != nil {
				text, _ := json.Marshal(property.Enum.Values)
				want := "choose from " + strings.NewReplacer(`"`, "", ",", ", ", "[", "", "]", "").Replace(string(text))
				if _, err := Parse("plan.yaml", []byte(with("unheard-of"))); err == nil || !strings.HasSuffix(err.Error(), want) {
					t.Errorf("%s: got %v, want %q", key, err, want)
				}
			}
		}
	}
}

func TestSchemaAndParserAgree(t *testing.T) {
	schema := compileSchema(t)
	for _, keys := range []string{
		"timeout: 0", "timeout: 1d 12h", "timeout: 1.5s", "timeout: 30", "timeout: -1s", "timeout: 5min", "timeout:",
		"retries: 0", "retries: -1", "retries: 1000001", "retries: many", "max_processes: 0", "name: 7", "name: ''", "name: [x]",
		"members: a b", "members: []", "members: {path: x}", "cleanup: true", "cleanup: []", "cleanup: [x, 1]", "cleanup: {x: y}",
		"priority: {a: -1}", "priority: 1", "hosts: {h: a}", "hosts: [a]", "metrics: :80", "metrics: 80", "colour: red",
		"roles: [{name: x, command: y}]", "window: {from: '0:00', to: '24:00', zone: UTC}", "window: {from: '1:00', to: '24:01', zone: UTC}",
		"window: {from: '1:00', to: '2:00'}", "cluster: {servers: a}", "cluster: {servers: []}", "cluster: {servers: a, url: b}",
		"via: ssh", "via: [on, -v]", "via: ''", "via: {ssh: x}", "files: a", "files: []", "leftovers: kill",
		"max_log: 0", "max_log: 100", "max_log: 5000", "max_log: 10 MB", "max_log: 500k", "max_log: big",
		"each: member", "each: disk", "limits: {total: 3}", "limits: 3", "limits: {member: 0}", "limits: {member: 1001}", "lock: x", "lock: ''",
		"gate: x", "gate_every: 1s", "gate: x\ngate_every: 1s", "notify: [x]", "give_up_after: 1", "give_up_after: 0",
		"max_failures: 3", "max_failures: 0", "max_failures: 0.5%", "max_failures: 100%", "max_failures: 101%", "max_failures: few",
		"matrix: {k: [x, 1]}", "matrix: {k: x}", "matrix: {k: []}", "matrix: {k: [x, x]}", "matrix: {}", "matrix: [x]",
		"groups: {r: {sets: {x: a}}}", "groups: {r: {limit: 1}}", "groups: {r: {sets: {x: a}, file: f}}", "groups: [[a, b]]",
		"groups: {r: {sets: {x: a}, limit: 0}}", "hosts_from: {}", "hosts_from: f", "hosts_from: {file: f}\nhosts: {h: a}",
		`expect: {x: ">= 1"}`, `expect: {x: [">1e3", "< 50% of median"]}`, "expect: {x: 80}", "expect: {x: []}", `expect: {x: ">= 9 Gbit"}`, "expect: x",
		"retest: 0", "retest: 21",
		"cluster: {nkey: k}", "cluster: {url: a, nkey: k}", "cluster: {url: a, tls_key: k}",
	} {
		_, parsed := Parse("plan.yaml", []byte(work+pair+keys))
		if validated := validate(schema, work+pair+keys); (parsed == nil) != (validated == nil) {
			t.Errorf("%s\nparser: %v\nschema: %v", keys, parsed, validated)
		}
	}
}

func TestEveryPlanThatWeShipIsValid(t *testing.T) {
	plans := map[string]string{
		"everyKey":                everyKey,
		"starter":                 starter,
		"starter with every line": regexp.MustCompile(`(?m)^#(\w|  )`).ReplaceAllString(starter, "$1"),
	}
	examples, _ := filepath.Glob("../../examples/*.yaml")
	if len(examples) < 4 {
		t.Fatalf("found only %v", examples)
	}
	for _, path := range append(examples, "../../docs/plan.md", "../../docs/walkthroughs.md") {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		if filepath.Ext(path) == ".yaml" {
			plans[path] = string(data)
		}
		for i, block := range regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(string(data), -1) {
			plans[path+strings.Repeat("'", i)] = block[1]
		}
	}
	schema := compileSchema(t)
	for name, text := range plans {
		if err := Check("../../examples/plan.yaml", []byte(text)); err != nil {
			t.Errorf("%s: %v", name, err)
		} else if p, err := Parse("../../examples/plan.yaml", []byte(text)); err == nil && p.Warnings != nil {
			t.Errorf("%s: %q", name, p.Warnings)
		}
		if err := validate(schema, text); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}
