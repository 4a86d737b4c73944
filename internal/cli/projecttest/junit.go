package projecttest

import (
	"encoding/xml"
	"fmt"
	"strings"
)

type junitSuite struct {
	XMLName  xml.Name    `xml:"testsuite"`
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Seconds string        `xml:"time,attr"`
	Failure *junitFailure `xml:"failure"`
}

type junitFailure struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// JUnit is the results as the XML that CI systems read.
func JUnit(name string, results []Result) ([]byte, error) {
	suite := junitSuite{Name: name, Tests: len(results)}
	for _, result := range results {
		c := junitCase{Name: result.Name, Class: name, Seconds: fmt.Sprintf("%.3f", result.Duration.Seconds())}
		if len(result.Problems) > 0 {
			c.Failure = &junitFailure{result.Problems[0], strings.Join(result.Problems, "\n")}
			suite.Failures++
		}
		suite.Cases = append(suite.Cases, c)
	}
	encoded, err := xml.MarshalIndent(suite, "", "  ")
	return fmt.Appendf(nil, "%s%s\n", xml.Header, encoded), err
}
