package tabane;

import static java.nio.charset.StandardCharsets.UTF_8;

import jakarta.servlet.Filter;
import jakarta.servlet.http.HttpServletRequest;
import java.util.Base64;
import org.flowable.common.engine.impl.identity.Authentication;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Bean;

/** Flowable's Spring Boot starter as it comes, for comparing Tabane with it on loopback. */
@SpringBootApplication
public class FlowableServer {
  private static final String BASIC = "Basic ";

  public static void main(String[] arguments) {
    SpringApplication.run(FlowableServer.class, arguments);
  }

  /** Tells the engine who calls, as Flowable's REST app does. The password is not checked. */
  @Bean
  Filter caller() {
    return (request, response, chain) -> {
      String header = ((HttpServletRequest) request).getHeader("Authorization");
      if (header != null && header.startsWith(BASIC)) {
        byte[] credentials = Base64.getDecoder().decode(header.substring(BASIC.length()));
        Authentication.setAuthenticatedUserId(new String(credentials, UTF_8).split(":")[0]);
      }
      try {
        chain.doFilter(request, response);
      } finally {
        Authentication.setAuthenticatedUserId(null);
      }
    };
  }
}
