package console

func showAudit(v *visit) error {
	since, _ := v.day("from") // a date that is still being typed leaves nothing out
	trail, err := v.Access.AuditTrail(v.ctx, v.caller, since, v.page())
	if err != nil {
		return err
	}
	return v.render("audit", "Audit trail", trail)
}
