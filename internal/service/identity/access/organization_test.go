package access_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/identity/access"
	"github.com/archmax/archmax/internal/testenv"
	"github.com/archmax/archmax/internal/testenv/testdb"
)

func TestMain(m *testing.M) { testenv.RunAndCheckLeaks(m) }

// acme is an organization with one owner.
type acme struct {
	id    string
	owner access.User
}

func newAcme(d *testdb.DB) (a acme) {
	d.Do(func(tx *db.Tx) {
		a.owner = newUser(tx, "owner")
		a.id = testdb.Must(access.CreateOrganization(tx, "Acme", a.owner.ID)).ID
	})
	return a
}

func newUser(tx *db.Tx, name string) access.User {
	return testdb.Must(access.CreateUser(tx, access.Record{User: access.User{Email: name + "@example.com"}})).User
}

func (a acme) group(tx *db.Tx, slug string) *access.Group {
	return new(testdb.Must(access.FindGroup(tx, a.id, slug)))
}

func (a acme) addMember(tx *db.Tx, name string, groups ...string) access.User {
	user := newUser(tx, name)
	testdb.Check(access.AddMember(tx, a.id, user.ID))
	for _, slug := range groups {
		testdb.Check(access.AddMember(tx, a.id, user.ID, a.group(tx, slug).ID))
	}
	return user
}

func (a acme) invite(tx *db.Tx, by access.User, name, group string) access.Invitation {
	return testdb.Must(access.Invite(tx, a.id, by.ID, name+"@example.com", []access.Group{*a.group(tx, group)}))
}

func TestAnOrganizationAlwaysHasAnOwner(t *testing.T) {
	testdb.OnBoth(t, func(t *testing.T, d *testdb.DB) {
		a := newAcme(d)
		d.Refuses("member.last_owner", func(tx *db.Tx) { testdb.Check(access.RemoveMember(tx, a.id, a.owner.ID)) })
		d.Refuses("member.last_owner", func(tx *db.Tx) { testdb.Check(a.group(tx, "owner").Remove(tx, a.id, a.owner.ID)) })
		d.Refuses("group.built_in", func(tx *db.Tx) { testdb.Must(access.FindCustomGroup(tx, a.id, "owner")) })
		d.Do(func(tx *db.Tx) {
			heir := a.addMember(tx, "heir", "owner")
			testdb.Check(access.RemoveMember(tx, a.id, a.owner.ID))
			first, _, err := access.FirstOwnership(tx)
			if err != nil || first.Owner != heir || first.Organization != (access.Organization{ID: a.id, Slug: "acme", Name: "Acme"}) {
				t.Errorf("got %+v, want Acme and its heir: %v", first, err)
			}
		})
	})
}

func TestAMemberHasTheHighestRoleThatAnyGroupGives(t *testing.T) {
	testdb.OnBoth(t, func(t *testing.T, d *testdb.DB) {
		a := newAcme(d)
		d.Do(func(tx *db.Tx) {
			for slug, role := range map[string]access.Role{"readers": access.Viewer, "writers": access.Maintainer} {
				group := testdb.Must(access.CreateGroup(tx, a.id, slug, false, ""))
				testdb.Check(group.Grant(tx, testdb.Agent, role))
			}
			for groups, want := range map[string][2]access.Role{ // on the shared agent, and on another
				"":                 {"", ""},
				"readers":          {access.Viewer, ""},
				"readers-writers":  {access.Maintainer, ""},
				"operator-readers": {access.Operator, access.Operator},
				"viewer-writers":   {access.Maintainer, access.Viewer},
				"owner-readers":    {access.Administrator, access.Administrator},
			} {
				user := a.addMember(tx, "in-"+groups, strings.Fields(strings.ReplaceAll(groups, "-", " "))...)
				roles := testdb.Must(access.RolesOf(tx, a.id, user.ID, testdb.Must(access.StandingOf(tx, a.id, user.ID)).Rank))
				if got := [2]access.Role{roles.On(testdb.Agent), roles.On("another")}; got != want {
					t.Errorf("in %q: got %q, want %q", groups, got, want)
				}
			}
		})
	}, "main")
}

func TestAGroupThatCameWithAnAgentApprovesOnlyThere(t *testing.T) {
	testdb.OnBoth(t, func(t *testing.T, d *testdb.DB) {
		a := newAcme(d)
		d.Do(func(tx *db.Tx) {
			finance := testdb.Must(access.CreateGroup(tx, a.id, "Finance", false, testdb.Agent))
			testdb.Check(finance.Grant(tx, testdb.Agent, access.Administrator))
			testdb.Must(access.CreateGroup(tx, a.id, "Legal", false, ""))
			m := testdb.Must(access.MembershipOf(tx, a.id, a.addMember(tx, "ann", "finance", "legal").Email))
			if own, other := m.On(testdb.Agent), m.On("another"); !slices.Equal(own, []string{"legal", "finance"}) || !slices.Equal(other, []string{"legal"}) {
				t.Errorf("on its agent %q count, and on another %q", own, other)
			}
		})
	}, "main")
}

func TestACustomGroupGetsTheSlugOfItsNameOrIsRefused(t *testing.T) {
	testdb.OnBoth(t, func(t *testing.T, d *testdb.DB) {
		a := newAcme(d)
		d.Do(func(tx *db.Tx) {
			// An agent's group gives way, and a name without Latin letters promises no slug.
			for _, c := range []struct{ name, madeFor, slug string }{
				{"Finance", testdb.Agent, "finance"}, {"Legal", "", "legal"}, {"Legal", testdb.Agent, "legal-2"}, {"財務", "", "group"}, {"法務", "", "group-2"},
			} {
				if got := testdb.Must(access.CreateGroup(tx, a.id, c.name, false, c.madeFor)).Slug; got != c.slug {
					t.Errorf("%+v got the slug %s", c, got)
				}
			}
		})
		for name, cameWithAgent := range map[string]bool{"Finance": true, "LEGAL!": false, "Operator": false} {
			refusal := d.Refuses("group.taken", func(tx *db.Tx) { testdb.Must(access.CreateGroup(tx, a.id, name, false, "")) })
			if strings.Contains(refusal.Detail, "archmax group delete") != cameWithAgent {
				t.Errorf("%s: %s", name, refusal.Detail)
			}
		}
	}, "main")
}

func TestAnInvitationWorksOnceAndForAWeek(t *testing.T) {
	testdb.OnBoth(t, func(t *testing.T, d *testdb.DB) {
		a := newAcme(d)
		dead := func(i access.Invitation) {
			t.Helper()
			d.Refuses("invitation.not_found", func(tx *db.Tx) { testdb.Must(access.InvitationByToken(tx, i.Token)) })
		}
		var replaced, used, withdrawn, late access.Invitation
		d.Do(func(tx *db.Tx) {
			replaced, used = a.invite(tx, a.owner, "ann", "owner"), a.invite(tx, a.owner, "ann", "viewer")
			withdrawn, late = a.invite(tx, a.owner, "bob", "viewer"), a.invite(tx, a.owner, "cy", "viewer")
			testdb.Check(testdb.Must(access.FindInvitation(tx, a.id, "Bob@example.com")).Withdraw(tx))
			testdb.Check(used.Accept(tx, newUser(tx, "ann").ID))
			if got := testdb.Must(access.FindMember(tx, a.id, used.Email)).Groups; !slices.Equal(got, []string{"viewer"}) || used.Organization != "Acme" {
				t.Errorf("she joined %q in %s", got, used.Organization)
			}
		})
		dead(replaced)
		dead(used)
		dead(withdrawn)
		d.Refuses("invitation.not_found", func(tx *db.Tx) { testdb.Check(used.Accept(tx, a.owner.ID)) })
		d.Pass(7*24*time.Hour - time.Second)
		d.Do(func(tx *db.Tx) { testdb.Must(access.InvitationByToken(tx, late.Token)) })
		d.Pass(time.Second)
		dead(late)
	})
}

func TestAnInvitationEndsWithTheRightToSendIt(t *testing.T) {
	testdb.OnBoth(t, func(t *testing.T, d *testdb.DB) {
		a := newAcme(d)
		d.Do(func(tx *db.Tx) {
			sender := a.addMember(tx, "sender", "viewer", "administrator", "owner")
			a.invite(tx, a.owner, "other", "owner")
			a.invite(tx, sender, "heir", "owner")
			a.invite(tx, sender, "plain", "viewer")
			for _, step := range []struct{ leaves, open string }{{"viewer", "other heir plain"}, {"owner", "other plain"}, {"administrator", "other"}} {
				testdb.Check(a.group(tx, step.leaves).Remove(tx, a.id, sender.ID))
				testdb.Check(access.WithdrawOverreach(tx, a.id, sender.ID))
				var open []string
				for _, i := range testdb.Must(access.Invitations(tx, a.id)) {
					open = append(open, strings.TrimSuffix(i.Email, "@example.com"))
				}
				if !slices.Equal(open, strings.Fields(step.open)) {
					t.Errorf("after the sender left %s, the open ones are %q, want %s", step.leaves, open, step.open)
				}
			}
		})
	})
}
