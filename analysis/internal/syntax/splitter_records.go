package syntax

// openRecord adds the head of a class, and enters its scope.
func (s *splitter) openRecord(h head, start, open int) int {
	name := ""
	for i := h.classKey; i < open && !s.charIn(i, ":<"); i++ {
		if s.char(i) == '(' {
			i = s.closer(i)
		} else if s.isName(i) && s.class(i) == plainWord && s.word(i) != "final" {
			name = s.word(i)
		}
	}
	record := &Decl{Kind: Record, Flags: h.flags, Name: name}
	if h.alias {
		if after := s.closer(open) + 1; s.isName(after) && name == "" {
			record.Name = s.word(after)
		} else if s.isName(after) && s.word(after) != name {
			record.MoreNames = []string{s.word(after)}
		}
	}
	inner := scope{namespace: s.scope().namespace, class: record.Name, inClass: true, isUnion: s.word(h.classKey-1) == "union"}
	if outer := s.scope(); outer.inClass && !h.alias {
		after := s.closer(open) + 1
		inner.declaresMembers = s.isName(after) && s.charIn(after+1, ";,[")
		switch {
		case name == "" && inner.declaresMembers:
			record.Name = outer.class + "." + s.word(after)
			inner.class = record.Name
		case name == "":
			inner.class = outer.class // the members of an anonymous union or struct are the outer class's own
		}
	}
	s.add(record, start, open+1)
	s.scopes = append(s.scopes, inner)
	return open + 1
}

// addMembersOfType reads the "a, b[2];" after the closing brace of a nested class, and returns the token after it.
func (s *splitter) addMembersOfType(class string, closing int) int {
	end := closing + 1
	for end < len(s.list) && !s.charIn(end, ";{}") {
		end++
	}
	names := s.declaredNames(closing, end)
	if s.char(end) != ';' || len(names) == 0 {
		return closing + 1
	}
	s.add(&Decl{Kind: Variable, Name: names[0], MoreNames: names[1:], TypeName: class}, closing+1, end+1)
	return end + 1
}
