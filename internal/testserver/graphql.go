package testserver

import (
	"strconv"
	"strings"
	"testing"
)

const validateScript = `
import {readFileSync} from "node:fs";
import {gunzipSync} from "node:zlib";
import {buildClientSchema, getVariableValues, NoDeprecatedCustomRule, parse, specifiedRules, validate} from "graphql";

const schema = buildClientSchema(JSON.parse(gunzipSync(readFileSync(SCHEMA))).data, {assumeValid: true});
for (const line of readFileSync(0, "utf8").trim().split("\n")) {
  const {query, variables} = JSON.parse(line);
  const document = parse(query);
  const faults = [...validate(schema, document, [...specifiedRules, NoDeprecatedCustomRule])];
  if (variables) {
    faults.push(...getVariableValues(schema, document.definitions[0].variableDefinitions, variables).errors ?? []);
  }
  for (const fault of faults) console.log(fault.message, "in", query.slice(0, 120).replaceAll("\n", " "));
}`

// ShopifyFaults checks GraphQL requests, each one line of JSON, against Shopify's schema with graphql-js.
// It gives a line for each fault, and counts the use of a deprecated field as one.
func ShopifyFaults(t testing.TB, version string, requests []string) string {
	t.Helper()
	script := strings.Replace(validateScript, "SCHEMA", strconv.Quote(ShopifySchema(t, version)), 1)
	return RunNode(t, []string{"graphql@16.11.0"}, script, strings.Join(requests, "\n"))
}
