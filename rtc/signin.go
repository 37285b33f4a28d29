package rtc

func (s *Server) addSignInRoutes() {}
