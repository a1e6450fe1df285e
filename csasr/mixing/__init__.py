"""Code-switched text and speech, made from monolingual or parallel material."""
