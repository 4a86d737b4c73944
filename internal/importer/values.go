package importer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/errand-run/errand/internal/rawjson"
)

// value is a variable or a secret of the project. The two share their names.
type value struct {
	name, text string
	isSecret   bool
	// declared is set once errand.yaml needs the value.
	declared bool
	hosts    []string
	// env holds a secret.
	env string
}

type values struct {
	all             []*value
	names, envNames names
	// variables and secrets are the export's own, by id.
	variables, secrets map[string]*value
}

func newValues(export *Export) *values {
	v := &values{variables: map[string]*value{}, secrets: map[string]*value{}}
	// Clients name secrets in their inputs, so these get their names first.
	for _, secret := range export.Secrets {
		v.secretByID(secret.ID, secret.Name).declared = true
	}
	// A variable must not take the name of an input, which would hide it.
	for _, input := range export.APIToolInputs {
		v.names.reserve(input.Name)
	}
	for _, exported := range slices.Concat(export.Variables, export.Entities) {
		text := ""
		if kind := exported.Default.Kind(); kind == '"' {
			text = rawjson.Text(exported.Default)
		} else if kind != 'n' {
			text = string(exported.Default)
		}
		added := v.add(exported.Name, text, isKey(exported.Name, text))
		added.declared = text != "" && !exported.IsSystem
		v.variables[exported.ID] = added
	}
	return v
}

func (v *values) add(wantedName, text string, isSecret bool) *value {
	if !isPlaceholder(wantedName) || len(wantedName) > maxSlugLength {
		if wantedName = slug(wantedName); !isPlaceholder(wantedName) {
			wantedName = strings.TrimSuffix("value_"+wantedName, "_")
		}
	}
	added := &value{name: v.names.take(wantedName), text: text, isSecret: isSecret}
	if isSecret {
		// With a prefix, an export can never ask for a variable that this machine has for another purpose.
		added.env = v.envNames.take("VF_" + strings.ToUpper(cmp.Or(slug(added.name), "secret")))
	}
	v.all = append(v.all, added)
	return added
}

// secretByID gives the name to a secret that the export refers to but does not list.
func (v *values) secretByID(id, name string) *value {
	if v.secrets[id] == nil {
		v.secrets[id] = v.add(name, "", true)
	}
	return v.secrets[id]
}

func (v *values) declared(secrets bool) []*value {
	return slices.DeleteFunc(slices.Clone(v.all), func(one *value) bool { return !one.declared || one.isSecret != secrets })
}

func (v *values) variableSection() (section mapping) {
	for _, variable := range v.declared(false) {
		section.set(variable.name, scalar(variable.text))
	}
	return section
}

func (v *values) secretSection() (section mapping) {
	for _, secret := range v.declared(true) {
		var entry mapping
		entry.setText("env", secret.env)
		entry.setFilled("hosts", list(secret.hosts))
		section.set(secret.name, entry.inline())
	}
	return section
}

func (v *values) dotenv() string {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`, "\x00", "")
	var lines strings.Builder
	for _, secret := range v.declared(true) {
		fmt.Fprintf(&lines, "%s=\"%s\"\n", secret.env, escape.Replace(secret.text))
	}
	return lines.String()
}

func (v *values) toDo() (sentences []string) {
	for _, one := range v.all {
		switch {
		case !one.declared || one.text != "":
		case one.isSecret:
			sentences = append(sentences, fmt.Sprintf("Put the value of the secret %s in .env, as %s.", one.name, one.env))
		default:
			sentences = append(sentences,
				fmt.Sprintf("Give the variable %s a value in errand.yaml. It is empty.", one.name))
		}
	}
	return sentences
}
