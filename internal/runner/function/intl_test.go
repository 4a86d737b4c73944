package function_test

import (
	"strings"
	"testing"

	"github.com/errand-run/errand/internal/rawjson"
)

func TestWhatIntlLacksIsNamed(t *testing.T) {
	t.Parallel()
	evaluate := prepare(t, shared, `export default ({inputVars}) => ({outputVars: {value: (0, eval)(inputVars.code)}})`)
	for code, named := range map[string]string{
		`new Date().toLocaleString("th-TH")`:                                                      "The locale th-TH is not supported for dates; use one of de-DE,",
		`new Date().toLocaleString("de-AT")`:                                                      "de-AT",
		`new Date().toLocaleString("zh-Hant-CN")`:                                                 "zh-Hant-CN",
		`new Date().toLocaleString("en-US-u-ca-buddhist")`:                                        "en-US-u-ca-buddhist",
		`new Date().toLocaleString("en-US", {calendar: "hebrew"})`:                                `calendar: "hebrew" is not supported`,
		`new Date().toLocaleString("en-US", {dayPeriod: "long"})`:                                 "dayPeriod",
		`new Date().toLocaleString("en-US", {timeZoneName: "longGeneric"})`:                       "longGeneric",
		`new Date().toLocaleString("en-US", {timeZone: "Local"})`:                                 "Invalid time zone specified: Local",
		`new Date().toLocaleString("en-US", {hour: "numeric", second: "numeric"})`:                "hour=numeric second=numeric are not supported together",
		`(1).toLocaleString("ku")`:                                                                "The locale ku is not supported for numbers",
		`(1).toLocaleString("fo")`:                                                                "The locale fo is not supported for numbers",
		`(1).toLocaleString("en", {notation: "compact"})`:                                         `notation: "compact"`,
		`(1).toLocaleString("en", {style: "unit", unit: "meter"})`:                                `style: "unit"`,
		`(1).toLocaleString("en", {numberingSystem: "thai"})`:                                     "numberingSystem",
		`(1).toLocaleString("en", {roundingIncrement: 5})`:                                        "roundingIncrement",
		`(1).toLocaleString("en", {style: "currency", currency: "USD", currencyDisplay: "name"})`: "currencyDisplay",
		`"a".localeCompare("b", "en", {caseFirst: "upper"})`:                                      "caseFirst",
		`new Intl.RelativeTimeFormat("en")`:                                                       "Intl.RelativeTimeFormat is not supported",
		`Intl.DateTimeFormat().formatRange(0, 1)`:                                                 "formatRange is not supported",
	} {
		result := run(t, evaluate, newCall(t, `{"code":`+string(rawjson.Quote(code))+`}`))
		if result.Error == nil || !strings.Contains(result.Error.Message, named) {
			t.Errorf("%s gave %s, %v; want an error with %q", code, result.Output, result.Error, named)
		}
	}
}
