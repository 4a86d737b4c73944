package importer

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/textfile"
)

// MaxExportBytes bounds the file that is read.
const MaxExportBytes = 128 << 20

// Export is what Errand reads of a Voiceflow export: flat lists, joined by ids. A function export has only three.
type Export struct {
	Project *struct {
		ID   string `json:"_id"`
		Name string `json:"name"`
	} `json:"project"`
	Functions         []function       `json:"functions"`
	FunctionVariables []parameter      `json:"functionVariables"`
	FunctionPaths     []parameter      `json:"functionPaths"`
	APITools          []apiTool        `json:"apiTools"`
	APIToolInputs     []parameter      `json:"apiToolInputVariables"`
	IntegrationTools  []integrationUse `json:"integrationTools"`
	MCPServers        []mcpServer      `json:"mcpServers"`
	MCPServerTools    []mcpTool        `json:"mcpServerTools"`
	MCPTools          []mcpTool        `json:"mcpTools"` // their name in Voiceflow's API description
	FunctionUses      []functionUse    `json:"agentFunctionTools"`
	Variables         []variable       `json:"variables"`
	Entities          []variable       `json:"entities"`
	Secrets           []item           `json:"secrets"`
	Diagrams          map[string]struct {
		Nodes map[string]struct {
			Type string `json:"type"`
		} `json:"nodes"`
	} `json:"diagrams"`
}

// item is what every entry of a list has.
type item struct {
	ID          string `json:"id"`
	Name        string `json:"name"`
	Description string `json:"description"`
}

type settings struct {
	TimeoutMs int64 `json:"timeoutMs"`
}

type function struct {
	item
	Code      string   `json:"code"`
	PathOrder []string `json:"pathOrder"`
	Settings  settings `json:"settings"`
}

// parameter is an input, output or path.
type parameter struct {
	item
	Type       string `json:"type"`
	FunctionID string `json:"functionID"`
	APIToolID  string `json:"apiToolID"`
}

// functionUse is what an agent passes to a function, by the id of each input.
type functionUse struct {
	Inputs map[string]struct {
		Value markup `json:"defaultValue"`
	} `json:"inputVariables"`
}

type apiTool struct {
	item
	Method  string  `json:"httpMethod"`
	URL     markup  `json:"url"`
	Headers []field `json:"headers"`
	Query   []field `json:"queryParameters"`
	Body    struct {
		Type        string  `json:"type"`
		ContentType string  `json:"contentType"`
		Content     markup  `json:"content"`
		FormData    []field `json:"formData"`
		Params      []field `json:"params"`
	} `json:"body"`
	Settings settings `json:"settings"`
}

type field struct {
	Key   string `json:"key"`
	Value markup `json:"value"`
}

type integrationUse struct {
	ToolName string `json:"toolName"`
	Provider string `json:"toolProvider"`
}

type mcpServer struct {
	item
	URL      markup  `json:"url"`
	Headers  []field `json:"headers"`
	AuthType string  `json:"authType"`
}

type mcpTool struct {
	item
	ServerID string `json:"serverID"`
}

type variable struct {
	item
	IsSystem bool           `json:"isSystem"`
	Default  jsontext.Value `json:"defaultValue"`
}

// markup is text with references in it. The export nests it in lists and spans; here it is flat.
type markup []piece

// piece is one of: text, a variable, an entity or a secret.
type piece struct {
	text       string
	VariableID string `json:"variableID"`
	// Path picks a part of the variable.
	Path     string `json:"path"`
	EntityID string `json:"entityID"`
	SecretID string `json:"secretID"`
}

func (m *markup) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	switch decoder.PeekKind() {
	case '"':
		token, err := decoder.ReadToken()
		if err == nil {
			m.add(piece{text: token.String()})
		}
		return err
	case '[':
		var parts []markup
		err := json.UnmarshalDecode(decoder, &parts)
		for _, part := range parts {
			m.add(part...)
		}
		return err
	}
	var span struct {
		piece
		Text markup `json:"text"`
	}
	err := json.UnmarshalDecode(decoder, &span)
	m.add(span.piece)
	m.add(span.Text...)
	return err
}

func (m *markup) add(pieces ...piece) {
	for _, added := range pieces {
		if added != (piece{}) {
			*m = append(*m, added)
		}
	}
}

// Read reads an export's file.
func Read(path string) (*Export, error) {
	if info, err := os.Stat(path); err == nil && info.Size() > MaxExportBytes {
		return nil, fmt.Errorf("%s: %w of %d MiB", path, textfile.ErrTooLarge, MaxExportBytes>>20)
	}
	text, err := textfile.Read(path, MaxExportBytes)
	if err != nil {
		return nil, err
	}
	return parse(path, text)
}

func parse(path string, text []byte) (*Export, error) {
	export := new(Export)
	// JavaScript writes half of a surrogate pair where a text was cut inside an emoji.
	err := json.Unmarshal(text, export, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	syntax, isSyntax := errors.AsType[*jsontext.SyntacticError](err)
	shape, isShape := errors.AsType[*json.SemanticError](err)
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return nil, fmt.Errorf("%s ends before the export does; it was cut off, so export or download it again", path)
	case isSyntax:
		line := 1 + bytes.Count(text[:min(syntax.ByteOffset, int64(len(text)))], []byte("\n"))
		return nil, fmt.Errorf("%s:%d: this is not JSON, as a Voiceflow export is: %w", path, line, syntax.Err)
	case isShape && shape.JSONPointer != "":
		return nil, fmt.Errorf("%s: %.200s has another shape than in a Voiceflow export", path, shape.JSONPointer)
	case err != nil || export.Project == nil && export.Functions == nil:
		return nil, fmt.Errorf("%s is not a Voiceflow export: it has neither a project nor functions", path)
	}
	return export, nil
}
