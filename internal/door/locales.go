package door

import (
	"fmt"
	"net/http"
	"sync"

	"golang.org/x/text/language"

	"github.com/errand-run/errand/internal/execute"
	"github.com/errand-run/errand/internal/tool"
)

// approvalRefusals take the tool's name and the native route. They end with the setting that would lift the approval,
// or with the rule that asks, which no setting lifts. English is the pipeline's own text.
var approvalRefusals = [...]struct{ tag, text, bySetting, byRule string }{
	{"en", "", "", ""},
	{"de", "Das Tool %s erfordert eine Genehmigung und kann über diese Route nicht ausgeführt werden. " +
		"Rufen Sie es mit %s auf, damit eine Person gefragt wird",
		", oder setzen Sie für das Tool %s.", ". Die Regel %s verlangt das."},
	{"es", "La herramienta %s requiere aprobación, por lo que no puede ejecutarse en esta ruta. " +
		"Llámela con %s, que consulta a una persona",
		", o establezca %s en la herramienta.", ". Lo exige la regla %s."},
	{"fr", "L’outil %s nécessite une approbation et ne peut donc pas être exécuté sur cette route. " +
		"Appelez-le avec %s, qui sollicite une personne",
		", ou définissez %s sur l’outil.", ". La règle %s l’exige."},
	{"ja", "ツール %s には承認が必要なため、このルートでは実行できません。" +
		"%s で呼び出して担当者の承認を",
		"求めるか、ツールに %s を設定してください。", "求めてください。ルール %s が承認を必要としています。"},
	{"pt-BR", "A ferramenta %s requer aprovação e não pode ser executada nesta rota. " +
		"Chame-a com %s, que consulta uma pessoa",
		", ou defina %s na ferramenta.", ". A regra %s exige isso."},
	{"tr", "%s aracı onay gerektirdiği için bu yoldan çalıştırılamaz. " +
		"Bir kişiden onay isteyen %s ile çağırın",
		" veya araçta %s ayarını yapın.", ". Bunu %s kuralı gerektiriyor."},
	{"zh-CN", "工具 %s 需要审批，因此无法通过此路由运行。" +
		"请改用 %s 调用以请求人工审批",
		"，或为该工具设置 %s。", "。这是规则 %s 的要求。"},
}

var refusalLanguages = sync.OnceValue(func() language.Matcher {
	var tags []language.Tag
	for _, refusal := range approvalRefusals {
		tags = append(tags, language.MustParse(refusal.tag))
	}
	return language.NewMatcher(tags)
})

// Translated is a compatible route's refusal in the language that the request asks for. Only the refusal of a tool
// that needs approval has translations.
func Translated(r *http.Request, refused *execute.Execution, err error) error {
	if refused == nil || refused.Error == nil || !tool.HasCode(err, tool.CodeApprovalRequired) {
		return err
	}
	for _, accepted := range []string{r.URL.Query().Get("locale"), r.Header.Get("Accept-Language")} {
		tags, _, _ := language.ParseAcceptLanguage(tool.Cut(accepted, 512)) // what cannot be read matches nothing
		_, index, confidence := refusalLanguages().Match(tags...)
		if len(tags) == 0 || confidence == language.No {
			continue
		} else if approvalRefusals[index].text == "" {
			return err
		}
		words, translated := approvalRefusals[index], *refused.Error
		ending := fmt.Sprintf(words.bySetting, "requiresApproval: false")
		if translated.Rule != "" {
			ending = fmt.Sprintf(words.byRule, translated.Rule)
		}
		translated.Message = fmt.Sprintf(words.text, refused.Tool, "POST /api/v1/executions") + ending
		return &translated
	}
	return err
}
