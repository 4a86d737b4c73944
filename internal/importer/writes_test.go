package importer

import "testing"

func TestWhichFunctionsMayWrite(t *testing.T) {
	const computed = "works out its method"
	for code, want := range map[string]string{
		`fetch(url, {method: 'post'})`:                                 "names POST",
		`fetch(url, {method})`:                                         computed,
		`fetch(url, {"method": verb})`:                                 computed,
		"fetch(url, {method: `${verb}`})":                              computed,
		`fetch(url, {method: "PO" + "ST"})`:                            computed,
		`const o = {method: "GET"}; o.method = verb; fetch(url, o)`:    computed,
		`const o = {method: "GET"}; o["method"] = verb; fetch(url, o)`: computed,
		`fetch(address(a, b), JSON.parse(inputVars.options))`:          computed,
		`fetch(url, {...inputVars.options})`:                           computed,
		`fetch(url)`:                                                   "",
		`fetch(address(a, b), {headers: {...usual}})`:                  "",
		`const o = {method: "GET"}; fetch(url, o)`:                     "",
		`return {method: payment.method}`:                              "",
	} {
		if got := signOfWriting(code); got != want {
			t.Errorf("%s: %q, want %q", code, got, want)
		}
	}
}
