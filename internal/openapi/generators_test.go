package openapi

import "testing"

const binary = "{type: string, format: binary}"

func offering(content string, components ...string) string {
	top := "components: {schemas: {Upload: " + binary
	for _, component := range components {
		top += ", " + component
	}
	return as31(operationOf("post /a", "requestBody: {required: true, content: {"+content+"}}", top+"}}"))
}

func TestAFileGoesAsAFileHoweverItIsDeclared(t *testing.T) {
	part := func(schema string) string {
		return offering("multipart/form-data: {schema: {properties: {f: " + schema + "}}}")
	}
	const asFile, asText = "name=\"f\"; filename=\"f\"\nContent-Type: application/octet-stream\n\nhi\n", "name=\"f\"\n\naGk=\n"
	const files, null = "{type: array, items: " + binary + "}", `{type: "null"}`
	cases := map[string]wireCase{
		"left out by null":       sends(part("{anyOf: ["+binary+", "+null+"]}"), `{"f":null}`, `!name="f"`, "!refused"),
		"or a URL, as a file":    sends(part("{oneOf: ["+binary+", {type: string}]}"), `{"f":{"base64":"aGk="}}`, asFile),
		"or a URL, as text":      sends(part("{oneOf: ["+binary+", {type: string}]}"), `{"f":"aGk="}`, asText),
		"described as its URL":   sends(part("{type: string, format: uri}"), `{"f":{"base64":"aGk="}}`, asFile),
		"with no type":           sends(part("{}"), `{"f":{"base64":"aGk="}}`, asFile),
		"of a textual type":      sends(part("{type: string, contentMediaType: text/csv}"), `{"f":{"text":"a,b","filename":"a.csv"}}`, `filename="a.csv"`),
		"base64 that is text":    sends(part("{type: string, format: byte}"), `{"f":"aGk="}`, asText),
		"by its encoding":        sends(offering("multipart/form-data: {schema: {properties: {f: {type: string}}}, encoding: {f: {contentType: image/png}}}"), `{"f":"aGk="}`, "image/png\n\nhi\n"),
		"under any name":         sends(offering("multipart/form-data: {schema: {additionalProperties: "+binary+"}}"), `{"body":{"f":{"base64":"aGk="}}}`, asFile),
		"unnamed, and not text":  sends(offering("multipart/form-data: {schema: {additionalProperties: "+binary+"}}"), `{"body":{"f":"aGk="}}`, "refused"),
		"in one of two forms":    sends(offering("multipart/form-data: {schema: {oneOf: [{properties: {url: {}}}, {properties: {f: "+binary+"}}]}}"), `{"body":{"f":"aGk="}}`, asFile),
		"in an optional form":    sends(offering("multipart/form-data: {schema: {anyOf: [{properties: {f: "+binary+"}}, "+null+"]}}"), `{"body":{"f":"aGk="}}`, asFile),
		"in a URL-encoded form":  sends(offering("application/x-www-form-urlencoded: {schema: {properties: {f: "+binary+"}}}"), `{"f":"aGk="}`, asFile),
		"the body, said as JSON": sends(offering("application/json: {schema: "+binary+"}"), `{"body":"aGk="}`, "application/octet-stream\n", "\n\nhi$"),
		"a Swagger body":         sends(asSwagger(operationOf("post /a", "consumes: [application/json, image/png], parameters: [{name: f, in: body, schema: "+binary+"}]")), `{"body":"aGk="}`, "image/png\n", "\n\nhi$"),
	}
	for _, schema := range []string{
		"{anyOf: [" + binary + ", " + null + "]}",
		"{anyOf: [{type: string, contentMediaType: application/octet-stream}, " + null + "]}",
		"{oneOf: [" + null + ", " + ref("Upload") + "]}",
		"{allOf: [" + ref("Upload") + "], description: A scan}",
		"{oneOf: [" + binary + ", " + files + "]}",
		`{type: [string, "null"], format: binary}`,
		"{type: string, format: file}",
	} {
		cases[schema] = sends(part(schema), `{"f":"aGk="}`, asFile)
	}
	for _, schema := range []string{
		"{anyOf: [" + files + ", " + null + "]}",
		"{type: array, items: {anyOf: [" + ref("Upload") + ", " + null + "]}}",
		"{type: array, format: binary, items: {type: string}}",
	} {
		cases[schema] = sends(part(schema), `{"f":["aGk="]}`, asFile)
	}
	checkWire(t, cases)
}

func TestAFileCanBeSentWhereJSONIsOfferedToo(t *testing.T) {
	const withFile = "{schema: {required: [f], properties: {name: {type: string}, f: " + binary + "}}}"
	const withURL = "{schema: {properties: {f: {type: string, format: uri}}}}"
	const json = "application/json: {schema: {required: [url], properties: {url: {type: string}}}}, "
	either := offering(json + "multipart/form-data: " + withFile)
	checkWire(t, map[string]wireCase{
		"one schema for all":  sends(offering("application/json: "+withFile+", multipart/form-data: "+withFile), `{"f":"aGk="}`, `filename="f"`, "\n\nhi\n"),
		"without the file":    sends(either, `{"url":"u"}`, "application/json\n", `{"url":"u"}$`),
		"with the file":       sends(either, `{"upload":{"name":"n","f":"aGk="}}`, "multipart/form-data", "name=\"name\"\n\nn\n", "\n\nhi\n"),
		"with neither":        sends(either, `{}`, "refused url: is required"),
		"with both":           sends(either, `{"url":"u","upload":{"f":"aGk="}}`, "refused url: cannot be given beside upload"),
		"as the whole body":   sends(offering(json+"image/png: {}"), `{"upload":"aGk="}`, "image/png\n", "\n\nhi$"),
		"described by an URL": sends(offering("application/json: "+withURL+", multipart/form-data: "+withURL), `{"upload":{"f":{"base64":"aGk="}}}`, `filename="f"`),
	})
}

func TestWhatTheDescriptionAllowsCanBeSent(t *testing.T) {
	const closed = "additionalProperties: false"
	family := func(discriminator string) []string {
		return []string{
			"Account: {type: object, " + closed + ", required: [kind], properties: {kind: {type: string}}, discriminator: " + discriminator + "}",
			"Bank: {allOf: [" + ref("Account") + ", {" + closed + ", required: [iban], properties: {iban: {type: string}, limit: {type: string}}}]}",
			"Card: {" + closed + ", allOf: [" + ref("Account") + "], properties: {last4: {}, limit: {type: integer}}}",
			"Gold: {allOf: [" + ref("Card") + "], properties: {lounge: {}}}",
			"Cash: {properties: {till: {}}}",
			"Base: {" + closed + ", properties: {a: {}}}",
		}
	}
	byKind := family("{propertyName: kind}")
	nested := func(schema string) string { return takingJSON("{properties: {v: "+schema+"}}", byKind...) }
	cases := map[string]wireCase{
		"a misspelt field":    sends(takingJSON(ref("Account"), byKind...), `{"kind":"bank","ibam":"X"}`, "refused ibam"),
		"of the wrong type":   sends(takingJSON(ref("Account"), byKind...), `{"kind":"bank","iban":1}`, "refused iban"),
		"a sibling's field":   sends(takingJSON(ref("Bank"), byKind...), `{"kind":"bank","iban":"X","last4":1}`, "refused last4"),
		"closed by itself":    sends(nested(ref("Base")), `{"v":{"b":1}}`, "refused v"),
		"closed in a wrapper": sends(nested("{allOf: ["+ref("Base")+"]}"), `{"v":{"b":1}}`, "refused v"),
		"named as a parameter": sends(operationOf("post /a/{iban}", "requestBody: {content: {application/json: {schema: "+ref("P")+"}}}",
			"components: {schemas: {P: {properties: {kind: {}}, discriminator: kind}, C: {allOf: ["+ref("P")+"], properties: {iban: {}}}}}"),
			`{"iban":"old","body_iban":"new"}`, "POST /a/old\n", `{"iban":"new"}$`),
	}
	for name, c := range map[string][2]string{
		"a subtype's field":    {takingJSON(ref("Account"), byKind...), `{"kind":"bank","iban":"XX00"}`},
		"through a wrapper":    {takingJSON("{allOf: ["+ref("Account")+"]}", byKind...), `{"kind":"bank","iban":"XX00"}`},
		"of two subtypes":      {takingJSON(ref("Account"), byKind...), `{"kind":"card","limit":5}`},
		"a grandchild's field": {takingJSON(ref("Card"), byKind...), `{"kind":"gold","lounge":true}`},
		"Swagger's way":        {takingJSON(ref("Account"), family("kind")...), `{"kind":"bank","iban":"XX00"}`},
		"only mapped":          {takingJSON(ref("Account"), family("{propertyName: kind, mapping: {cash: Cash}}")...), `{"kind":"cash","till":1}`},
		"mapped to elsewhere":  {takingJSON(ref("Account"), family("{propertyName: kind, mapping: {x: other.yaml}}")...), `{"kind":"x","more":1}`},
		"no subtype in sight":  {takingJSON("{properties: {a: {}}, discriminator: {propertyName: kind}}"), `{"kind":"x","more":1}`},
		"a nested parent":      {nested(ref("Account")), `{"v":{"kind":"bank","iban":"XX00"}}`},
		"nested closed parts":  {nested(ref("Bank")), `{"v":{"kind":"bank","iban":"XX00"}}`},
		"a closed subtype":     {nested(ref("Card")), `{"v":{"kind":"card","last4":1}}`},
		"a closed base":        {nested("{allOf: [" + ref("Base") + ", {properties: {b: {}}}]}"), `{"v":{"a":1,"b":1}}`},
		"by a condition":       {takingJSON("{properties: {a: {}}, if: {required: [a]}, then: {properties: {b: {}}}}"), `{"a":1,"b":2}`},
		"by a dependency":      {takingJSON("{properties: {a: {}}, dependentSchemas: {a: {properties: {b: {}}}}}"), `{"a":1,"b":2}`},
		"unevaluated":          {takingJSON("{properties: {a: {}}, unevaluatedProperties: true}"), `{"a":1,"b":2}`},
		"one open part":        {takingJSON("{allOf: [{additionalProperties: true}, {" + closed + ", properties: {a: {}}}]}"), `{"a":1,"b":2}`},
		"an integer or string": {nested("{type: string, format: int-or-string}"), `{"v":80}`},
		"an open list":         {nested("{type: string, enum: [a], x-ms-enum: {modelAsString: true}}"), `{"v":"b"}`},
	} {
		cases[name] = sends(c[0], c[1], "\n\n"+c[1]+"$")
	}
	checkWire(t, cases)
}
