package testserver

import (
	"strconv"
	"strings"
	"testing"
)

const validateScript = `
import {readFileSync} from "node:fs";
import {gunzipSync} from "node:zlib";
import {buildClientSchema, buildSchema, getVariableValues, NoDeprecatedCustomRule, parse, specifiedRules, validate} from "graphql";

const file = readFileSync(SCHEMA);
const schema = SCHEMA.endsWith(".gz")
  ? buildClientSchema(JSON.parse(gunzipSync(file)).data, {assumeValid: true})
  : buildSchema(file.toString(), {assumeValid: true});
for (const line of readFileSync(0, "utf8").trim().split("\n")) {
  const {query, variables} = JSON.parse(line);
  const document = parse(query);
  const faults = [...validate(schema, document, [...specifiedRules, NoDeprecatedCustomRule])];
  if (variables) {
    faults.push(...getVariableValues(schema, document.definitions[0].variableDefinitions, variables).errors ?? []);
  }
  for (const fault of faults) console.log(fault.message, "in", query.slice(0, 120).replaceAll("\n", " "));
}`

// GraphQLFaults checks requests, each one line of JSON, with graphql-js. The schema's file is its text, or gzipped
// introspection. It gives a line for each fault, and counts the use of a deprecated field as one.
func GraphQLFaults(t testing.TB, schemaFile string, requests []string) string {
	t.Helper()
	script := strings.ReplaceAll(validateScript, "SCHEMA", strconv.Quote(schemaFile))
	return RunNode(t, []string{"graphql@16.11.0"}, script, strings.Join(requests, "\n"))
}
