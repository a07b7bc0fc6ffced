package httpapi

import "testing"

func TestARequestActsInTheOrganizationThatItNames(t *testing.T) {
	onBoth(t, func(_ *testing.T, founder *user) {
		const invitation = `{"email": "new@example.com"}`
		member := founder.invite("both@example.com", "owner")
		browser := member.inBrowser()
		acme := browser.get("/me").text("organization.id")
		browser.want(200, "PUT "+mainEnv+"/storage/ledger/a%20b%25.csv", "1")
		browser.want(201, "POST /organizations", `{"name": "Second"}`)
		browser.want(200, "PATCH /me", `{"organization": "second"}`)

		// A window that still shows the first organization keeps working there.
		browser.want(201, "POST /invitations", invitation, OrganizationHeader, acme)
		browser.want(200, "PATCH /organization", `{"name": "Acme Ltd"}`, OrganizationHeader, "acme")
		browser.get("/in/" + acme + mainEnv + "/storage/ledger/a%20b%25.csv").equals("1")
		founder.get("/invitations").is("items.*.email", "new@example.com")
		browser.get("/invitations").is("items", "")
		browser.get("/me").is("organization.name", "Second", "organizations.*.name", "Acme Ltd Second")

		browser.refused(409, "organization.unnamed", "POST /invitations", invitation, "Origin", founder.world.url)
		browser.refused(403, "organization.not_member", "POST /invitations", invitation, OrganizationHeader, "third")
		member.refused(403, "organization.not_member", "POST /in/second/invitations", invitation)
		member.get("/in/acme/invitations")

		// Naming the organization that a window shows does not keep it from becoming the active one.
		browser.want(200, "PATCH /me", `{"organization": "acme"}`, OrganizationHeader, acme)
		browser.get("/me").is("organization.slug", "acme")

		// Someone who is removed from it does not land in the one that they have left.
		founder.want(204, "DELETE /members/both@example.com")
		browser.refused(403, "organization.not_member", "POST /invitations", invitation, OrganizationHeader, acme)
		browser.refused(409, "organization.unnamed", "POST /invitations", invitation)
		browser.get("/invitations").is("items", "")
	})
}
