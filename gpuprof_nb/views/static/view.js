var P,Kn,fn,Me,cn,xt,zn,yt,Vn,mn,un,qr,it=Symbol.for("pv"),kt={},St=[],Gr=/^m(i|n|o|s|text|space)$/,qn=Array.isArray,pn=St.slice,Pe=Object.assign;function Le(t){t&&t.parentNode&&t.remove()}function Gn(t,e,n){var o,r,a,s={},i=arguments.length;for(a in e)a=="key"?o=e[a]:a=="ref"&&typeof t!="function"?r=e[a]:s[a]=e[a];return i>2&&(s.children=i>3?pn.call(arguments,2):n),rt(t,s,o,r,null)}function rt(t,e,n,o,r){var a={type:t,props:e,key:n,ref:o,__k:null,__:null,__b:0,__e:null,__c:null,constructor:it,__v:r||++Kn,__i:-1,__u:0};return!r&&P.vnode&&P.vnode(a),a}function T(t){return t.children}function Ve(t,e){this.props=t,this.context=e,this.__g=0}function Re(t,e){if(e!=null){for(var n;e<t.__k.length;e++)if((n=t.__k[e])&&n.__e)return n.__e;if(typeof t.type!="function"||t.props.__P)return null}return t.__&&Re(t.__,t.__i+1)}function jn(t){(8&t.__g||(t.__g|=8,Me.push(t),xt++))&&cn==P.debounceRendering||((cn=P.debounceRendering)||queueMicrotask)(Xn)}function Xn(){try{for(var t,e,n,o,r,a,s,i=1;Me.length;)if(P.__k&&P.__k(),Me.length>i&&Me.sort(zn),t=Me.shift(),i=Me.length,t&&8&t.__g&&(r=t.__P)&&(o=(e=t.__v).__e,a=[],s=[],(n=Pe({constructor:it},e)).__v=e.__v+1,P.vnode&&P.vnode(n),hn(r,n,e,t.__n,r.namespaceURI,32&e.__u?[o]:null,a,o||Re(e),32&e.__u,s),n.__v=e.__v,n.__.__k[n.__i]=n,Qn(a,n,s),e.__=e.__e=null,n.__e!=o))for(;(n=n.__)&&n.__c&&!n.props.__P;)n.__e=null,n.__k.some(function(l){return l&&(n.__e=l.__e)})}finally{(xt=Me.length)&&(cn||queueMicrotask)(Xn)}}function Yn(t,e,n,o,r,a,s,i,l,f,u){var p,h,m,d,y,b,_,g=o.__k||St;for(qn(e)||(e=[e]),l=Xr(n,e,g,l,b=e.length),p=0;p<b;p++)(m=n.__k[p])!=null&&(h=~m.__i&&g[m.__i]||kt,m.__i=p,_=hn(t,m,h,r,a,s,i,l,f,u),d=m.__e,(h.ref!=m.ref||8&h.__u)&&(h.ref&&dn(h.ref,null,m,h),m.ref&&u.push(m.ref,m.__c||d,m)),y=y||d,!(4&m.__u)||m.__v&&l&&l==h.__e&&typeof m.type=="function"?typeof m.type=="function"&&_!==void 0?l=_:d&&(l=d.nextSibling):l=Jn(m,l,t,!h.__v),h.__&&(h.__=h.__e=null),m.__u&=-21);return n.__e=y,l}function Xr(t,e,n,o,r){var a,s,i,l,f,u,p,h,m,d=n.length,y=d,b=0,_=0,g=t.__k=Array(r);for(a=0;a<r;a++)(s=e[a])!=null&&typeof s!="boolean"&&typeof s!="function"?(typeof s!="object"||s.constructor===String?s=g[a]=rt(null,s):qn(s)?s=g[a]=rt(T,{children:s}):s.constructor===it&&s.__b?s=g[a]=rt(s.type,s.props,s.key,s.ref,s.__v):g[a]=s,l=a+b,s.__=t,s.__b=t.__b+1,i=null,~(f=s.__i=Yr(s,n,l,y))&&(y--,(i=n[f])&&(i.__u|=2)),i&&i.__v?(s.__u|=16,f==l-1?b--:f==l+1?b++:f!=l&&(f>l?b--:b++,_=1)):(~f||(r>d?b--:r<d&&b++),typeof s.type!="function"&&(s.__u|=4))):g[a]=null;if(_){for(u=[],p=[],a=0;a<r;a++)if((s=g[a])&&16&s.__u){for(b=0,h=u.length;b<h;)u[m=b+h>>1]<s.__i?b=m+1:h=m;u[b]=s.__i,p[a]=b+1}for(b=u.length;a--;)p[a]&&(p[a]==b?b--:g[a].__u|=4)}if(y)for(a=0;a<d;a++)!(i=n[a])||2&i.__u||(i.__e==o&&(o=Re(i)),bn(i,i));return o}function Jn(t,e,n,o){var r,a,s,i,l;if(typeof t.type=="function"){if(t.props.__P)return e;if(r=t.__k)for(a=0;a<r.length;a++)(s=r[a])&&(s.__=t,e=Jn(s,e,n,!1));return e}for(e&&!e.parentNode&&(e=Re(t))&&!e.parentNode&&(e=null),i=t.__e,l=e;l&&l.nodeType==8;)l=l.nextSibling;for(i!=l&&(!o&&n.moveBefore&&i.parentNode?n.moveBefore(i,e):n.insertBefore(i,e||null)),e=i;(e=e&&e.nextSibling)&&e.nodeType==8&&!e.data.startsWith("$s"););return e}function Yr(t,e,n,o){var r,a=t.key,s=t.type,i=e[n],l=i&&!(2&i.__u);if(i===null&&a==null||l&&a==i.key&&s==i.type)return n;if(o>(l?1:0)){for(r=n-1;r>=0;r--)if((i=e[r])&&!(2&i.__u)&&a==i.key&&s==i.type)return r;for(r=n+1;r<e.length;r++)if((i=e[r])&&!(2&i.__u)&&a==i.key&&s==i.type)return r}return-1}function Bn(t,e,n){n==null&&(n=""),e[0]=="-"?t.setProperty(e,n):t[e]=n}function vt(t,e,n,o,r){var a,s;if(e=="style")if(typeof n=="string")t.style.cssText=n;else{if(typeof o=="string"&&(t.style.cssText=o=""),o)for(e in o)n&&e in n||Bn(t.style,e);if(n)for(e in n)o&&n[e]===o[e]||Bn(t.style,e,n[e])}else if(e[0]=="o"&&e[1]=="n")typeof n!="function"&&(n=null),(t.__e||(t.__e={}))[e]=n,n&&typeof o=="function"||(s=un[e]||(un[e]=Jr(e)),(t.__a||(t.__a={}))[e]=mn,a=e!=(e=e.replace(Vn,"$1")),(e=e.slice(2))[0]<"a"&&(e=e.toLowerCase()),n?t.addEventListener(e,s,a):t.removeEventListener(e,s,a));else{if(r=="http://www.w3.org/2000/svg")e=e.replace(/xlink(H|:h)/,"h").replace(/sName$/,"s");else if(e!="width"&&e!="height"&&e!="href"&&e!="list"&&e!="form"&&e!="tabIndex"&&e!="download"&&e!="rowSpan"&&e!="colSpan"&&e!="role"&&e!="popover"&&e in t)try{return void(t[e]=n??"")}catch{}if(typeof n=="function")return;n==null||n===!1&&e[4]!="-"?t.removeAttribute(e):t.setAttribute(e,e=="popover"&&n==1?"":n)}}function Jr(t){return function(e){var n=this.__e;if(n){if(n=n[t],e[yt]==null)e[yt]=mn++;else if(e[yt]<this.__a[t])return;return n(P.event?P.event(e):e)}}}function hn(t,e,n,o,r,a,s,i,l,f){var u,p,h,m,d,y,b,_,g,x,A,v,E,F,R,L,U,X,B=e.type;if(e.constructor!==it)return null;128&n.__u&&(l=32&n.__u,u=n.__c.__z)&&(e.__u|=l,p=a=[],u.nodeType==8?i=wt(u,a):a.push(u),i=a[0]||i),(u=P.__b)&&u(e);e:if(typeof B=="function"){h=s.length;try{if(_=e.props,g=(u=B.prototype)&&u.render,x=(u=B.contextType)&&o[u.__c],A=u?x?x.props.value:u.__:o,(m=n.__c)?(e.__c=m,2&m.__g&&(m.__g|=1)):(g?e.__c=m=new B(_,A):(e.__c=m=new Ve(_,A),m.constructor=B,m.render=Qr),x&&x.sub(m),m.state||(m.state={}),m.__n=o,m.__g|=8,m.__h=[],m.__k=[]),g&&(m.__s||(m.__s=m.state),B.getDerivedStateFromProps&&(m.__s==m.state&&(m.__s=Pe({},m.__s)),Pe(m.__s,B.getDerivedStateFromProps(_,m.__s)))),d=m.props,y=m.state,m.__v=e,n.__c){if(_!==d&&g&&!B.getDerivedStateFromProps&&m.componentWillReceiveProps&&m.componentWillReceiveProps(_,A),e.__v==n.__v&&!(8&m.__g)||!(4&m.__g)&&m.shouldComponentUpdate&&m.shouldComponentUpdate(_,m.__s,A)===!1){e.__v!=n.__v&&(m.props=_,m.state=m.__s,m.__g&=-9),e.__e=n.__e,e.__k=n.__k,e.__k.some(function(J){J&&(J.__=e)}),St.push.apply(m.__h,m.__k),m.__k=[],m.__h.length&&s.push(m),i=Re(n);break e}m.componentWillUpdate&&m.componentWillUpdate(_,m.__s,A),g&&m.componentDidUpdate&&m.__h.push(function(){m.componentDidUpdate(d,y,b)})}else g&&!B.getDerivedStateFromProps&&m.componentWillMount&&m.componentWillMount(),g&&m.componentDidMount&&m.__h.push(m.componentDidMount);m.context=A,m.props=_,m.__P=t,m.__g&=-5,v=P.__r,E=g?1:25;do m.__g&=-9,v&&v(e),u=m.render(m.props,m.state=m.__s,m.context);while(8&m.__g&&--E);g&&(St.push.apply(m.__h,m.__k),m.__k=[]),m.state=m.__s,m.getChildContext&&(o=Pe({},o,m.getChildContext())),g&&n.__c&&m.getSnapshotBeforeUpdate&&(b=m.getSnapshotBeforeUpdate(d,y)),F=u&&u.type===T&&u.key==null?u.props.children:u,_.__P&&(u=i,r=(t=_.__P).namespaceURI,l=a=null,n.props&&n.props.__P!=t&&(n.__k.some(function(J){J&&bn(J,J)}),n.__k=null),i=n.__k&&Re(n,0)),i=Yn(t,F,e,n,o,r,a,s,i,l,f),_.__P&&(e.__e=null,i=u),e.__u&=-161,p&&p.some(Le),m.__h.length&&s.push(m),1&m.__g&&(m.__g&=-4)}catch(J){if(s.length=h,e.__v=null,l||a)if(J&&J.then){if(e.__u|=128|l,a){for(~(U=a.indexOf(i||void 0))||(U=a.length);(X=a[U-1])&&X.nodeType==8;)U--;for(;U<a.length;U++)if(X=a[U])if(a[U]=null,R){if(X==L)break}else{if(X.nodeType!=8)break;X.data.startsWith("$s")&&(L=wt(R=X))}}if(!R){for(;i&&i.nodeType==8&&i.nextSibling;)i=i.nextSibling;R=i}(u=wt(R=e.__c.__z||(e.__c.__z=R)))?(e.__e=R,i=u):e.__e=i,i=i&&i.nextSibling}else a&&a.some(Le);else e.__e=n.__e;e.__k||(e.__k=n.__k||[]),e.__k.some(function(D){D&&(D.__=e)}),J&&J.then||Zn(e),(u=n.__c)&&u.__v!=e&&((e.__c=u).__v=e),P.__e(J,e,n)}}else i=e.__e=Zr(n.__e,e,n,o,r,a,s,l,f,t);return(u=P.diffed)&&u(e),i}function wt(t,e){if(t&&t.nodeType==8&&t.data.startsWith("$s"))for(var n=1;t=t.nextSibling;){if(t.nodeType==8){if(t.data.startsWith("$s"))n++;else if(t.data.startsWith("/$s")&&!--n)return t}e&&e.push(t)}}function Zn(t){t&&(t.__c&&(t.__c.__g|=4),t.__k&&t.__k.some(Zn))}function Qn(t,e,n){for(var o=0;o<n.length;)dn(n[o++],n[o++],n[o++]);P.__c&&P.__c(e,t),t.some(function(r){try{t=r.__h,r.__h=[],t.some(function(a){a.call(r)})}catch(a){P.__e(a,r.__v)}})}function Zr(t,e,n,o,r,a,s,i,l,f){var u,p,h,m,d,y,b,_,g=n.props||kt,x=e.props,A=e.type;if(A=="svg"?r="http://www.w3.org/2000/svg":A=="math"?r="http://www.w3.org/1998/Math/MathML":r||(r="http://www.w3.org/1999/xhtml"),a){for(u=0;u<a.length;u++)if((d=a[u])&&(A?d.localName==A:d.nodeType==3)){t=d,a[u]=null;break}}if(!t){if(_=f.ownerDocument||document,!A)return _.createTextNode(x);t=_.createElementNS(r,A,x.is?x:f),i&&(P.__m&&P.__m(e,a),i=!1),a=null}if(A){if(f=A=="template"&&t.content||t,a=A=="textarea"&&x.defaultValue!=null?null:a&&pn.call(f.childNodes),!i&&a)for(g={},u=0;u<t.attributes.length;u++)g[(d=t.attributes[u]).name]=d.value;for(u in g)d=g[u],u=="dangerouslySetInnerHTML"?h=d:u=="children"||u in x||u=="value"&&"defaultValue"in x||u=="checked"&&"defaultChecked"in x||vt(t,u,null,d,r);for(u in x)d=x[u],u=="children"?m=d:u=="dangerouslySetInnerHTML"?p=d:u=="value"?y=d:u=="checked"?b=d:i&&typeof d!="function"||g[u]===d||vt(t,u,d,g[u],r);p?(i||h&&(p.__html==h.__html||p.__html==t.innerHTML)||(t.innerHTML=p.__html),e.__k=[]):(h&&(t.textContent=""),(A=="foreignObject"||r=="http://www.w3.org/1998/Math/MathML"&&Gr.test(A))&&(r="http://www.w3.org/1999/xhtml"),Yn(f,m,e,n,o,r,a,s,a?a[0]:n.__k&&Re(n,0),i,l),a&&a.some(Le)),i&&A!="textarea"||(u="value",A=="progress"&&y==null?t.removeAttribute(u):y==null||y===t[u]&&(A!="progress"||y)||vt(t,u,y,g[u],r),u="checked",b!=null&&b!=t[u]&&vt(t,u,b,g[u],r))}else g===x||i&&t.data==x||(t.data=x);return t}function dn(t,e,n,o){try{typeof t=="function"?e?e.__x=t(e)||1:o&&(o=o.__c||o.__e)&&(e=o.__x)&&(o.__x=null,typeof e=="function"?e():t(null)):t.current=e}catch(r){P.__e(r,n)}}function bn(t,e,n){var o,r,a,s;if(P.unmount&&P.unmount(t),!(o=t.ref)||o.current&&o.current!=t.__e||dn(o,null,e,t),o=t.__c){if(o.componentWillUnmount)try{o.componentWillUnmount()}catch(i){P.__e(i,e)}o.__P=o.__n=null}if(o=t.__k)for(s=0;s<o.length;s++)o[s]&&bn(o[s],e,typeof t.type!="function"||n&&!t.props.__P);n||((o=t.__c)&&(o=o.__z)&&(r=wt(o,a=[]))&&(o==t.__e&&a.some(Le),Le(r),Le(o)),Le(t.__e)),t.__e=t.__c=t.__=null}function Qr(t,e,n){return this.constructor(t,n)}function gn(t,e){var n,o,r,a;P.__&&P.__(t,e),e.nodeType==9&&(e=e.documentElement),o=(n=t&&32&t.__u)?null:e.__k,e.__k=rt(T,{children:[t]}),r=[],a=[],hn(e,e.__k,o||kt,kt,e.namespaceURI,o?null:e.firstChild?pn.call(e.childNodes):null,r,o?o.__e:e.firstChild,n,a),Qn(r,e.__k,a),e.__k.props.children=null}P={__e:function(t,e,n,o){for(var r,a,s;e=e.__;)if((r=e.__c)&&(e=r.__v)&&!(1&r.__g)){r.__g|=4;try{if((s=(a=r.constructor)&&a.getDerivedStateFromError)&&r.setState(a.getDerivedStateFromError(t)),r.componentDidCatch&&(r.componentDidCatch(t,o||{}),s=1),s&&8&r.__g)return void(r.__g|=2)}catch(i){t=i}}throw xt=0,t}},Kn=0,fn=function(t){return t!=null&&t.constructor===it},Ve.prototype.setState=function(t,e){var n=this.__s;n&&n!=this.state||(n=this.__s=Pe({},this.state)),typeof t=="function"&&(t=t(Pe({},n),this.props)),t&&(Pe(n,t),this.__v&&(e&&this.__k.push(e),jn(this)))},Ve.prototype.forceUpdate=function(t){this.__v&&(this.__g|=4,t&&this.__h.push(t),jn(this))},Ve.prototype.render=T,Me=[],xt=0,zn=function(t,e){return t.__v.__b-e.__v.__b},yt=Symbol(),Vn=/(PointerCapture)$|Capture$/i,mn=0,un={},qr=0;var so,ae,eo,_n=Object.is,Ct=0,lo=[],Mt=[],Z=P,to=Z.__r,no=Z.diffed,oo=Z.__c,ro=Z.unmount;function st(t){var e=so++;Z.__h&&Z.__h(ae,e,Ct||t),Ct=0;var n=ae.__H||(ae.__H={__:[],__h:[]});return n.__[e]||(n.__[e]={})}function I(t){return Ct=1,ei(fo,t)}function ei(t,e,n){var o,r=st(2);return r.t=t,r.__c||(r.__=[n?n(e):fo(void 0,e),function(a){var s=(r.__N||r.__)[0],i=r.t(s,a);_n(s,i)||(r.__N=[i,r.__[1]],r.__c.setState({}))}],r.__c=ae,ae.__f||(ae.__f=!0,ae.shouldComponentUpdate=(o=ae.shouldComponentUpdate,function(a,s,i){var l=this.__H;if(!l)return!0;var f=!1,u=this.props!=a;if(l.__.some(function(h){h.__N&&(f=!0,_n(h.__[0],h.__N[0])||(u=!0))}),o){var p=o.call(this,a,s,i);return f?p||u:p}return!f||u}))),r.__}function qe(t,e){var n=st(3);!Z.__s&&yn(n.__H,e)&&(n.__P=!0,n.__=t,n.u=e,ae.__H.__h.push(n))}function Ne(t,e){var n=st(4);!Z.__s&&yn(n.__H,e)&&(n.__P=!1,n.__=t,n.u=e,ae.__h.push(n))}function ie(t){return Ct=5,$(function(){return{current:t}},[])}function $(t,e){var n=st(7);return yn(n.__H,e)&&(n.__=t(),n.__H=e),n.__}function co(){for(var t=st(11),e=ae.__v;!t.__;){var n=e.__c||e,o=n.__m||!e.__&&(n.__m=["P0",0]);o&&(t.__=o[0]+"-"+o[1]++),e=e.__}return t.__}function uo(t){for(var e,n=[],o=function(){try{at(e)}catch(r){t?Z.__e(r,{__:(e=e.__P)&&e.__v}):(e.__c=function(){throw r},n.push(e))}};e=Mt.shift();)o();Mt=n}function ti(){var t;do for(uo(1);t=lo.shift();){var e=t.__H;if(t.__P&&e)try{e.__h.some(at),e.__h.some(vn),e.__h=[]}catch(n){e.__h=[],Z.__e(n,t.__v)}}while(Mt.length)}Z.__k=uo,Z.__r=function(t){to&&to(t);var e=t.__c,n=e.__H;n&&(ae==e?e.__h=[]:(n.__h.some(at),n.__h.some(vn)),n.__h=[],n.__.some(function(o){o.__N&&(o.__=o.__N),o.u=o.__N=void 0})),ae=e,so=0},Z.diffed=function(t){no&&no(t);var e=t.__c;e&&e.__H&&(e.__H.__h.length&&ao(lo.push(e)),e.__H.__.some(function(n){n.u&&(n.__H=n.u)})),ae=null},Z.__c=function(t,e){e.some(function(n){try{n.__h.some(at),n.__h=n.__h.filter(function(o){return!o.__||vn(o)})}catch(o){n.__h=[function(){throw o}]}}),oo&&oo(t,e)},Z.unmount=function(t){ro&&ro(t);var e,n,o=t.__c;o&&o.__H&&(o.__H.__.some(function(r){try{if(r.__P&&r.__c){if(n===void 0){for(n=t.__;n&&(!n.__c||!n.__c.__P);)n=n.__;n=n&&n.__c}r.__P=n,ao(Mt.push(r))}else at(r)}catch(a){e=a}}),o.__H=void 0,e&&Z.__e(e,o.__v))};var io=typeof requestAnimationFrame=="function";function ni(t){var e=function(){clearTimeout(n),io&&cancelAnimationFrame(o),setTimeout(t)},n=setTimeout(e,35),o=io&&requestAnimationFrame(e)}function ao(t){t!=1&&eo==Z.requestAnimationFrame||((eo=Z.requestAnimationFrame)||ni)(ti)}function at(t){var e=t.__c;typeof e=="function"&&(t.__c=void 0,e())}function vn(t){t.__c=t.__()}function yn(t,e){return!t||t.length!=e.length||e.some(function(n,o){return!_n(n,t[o])})}function fo(t,e){return typeof e=="function"?e(t):e}var oi=Symbol.for("preact-signals");function Ot(){if(ge>1)ge--;else{var t,e=!1;for((function(){var r=At;for(At=void 0;r!==void 0;){var a=r.S;if(a.v===r.v)for(var s=a.t;s!==void 0;s=s.x)s.i===r.i&&(s.i=a.i);r=r.o}})();ct!==void 0;){var n=ct;for(ct=void 0,Tt++;n!==void 0;){var o=n.u;if(n.u=void 0,n.f&=-3,!(8&n.f)&&po(n))try{n.c()}catch(r){e||(t=r,e=!0)}n=o}}if(Tt=0,ge--,e)throw t}}function se(t){if(ge>0)return t();wn=++ri,ge++;try{return t()}finally{Ot()}}var lt,j=void 0;function Fe(t){var e=j,n=lt;j=void 0,lt=void 0;try{return t()}finally{j=e,lt=n}}var ct=void 0,ge=0,Tt=0,ri=0,wn=0,At=void 0,$t=0;function mo(t){if(j!==void 0){var e=t.n;if(e===void 0||e.t!==j)return e={i:0,S:t,p:j.s,n:void 0,t:j,e:void 0,x:void 0,r:e},j.s!==void 0&&(j.s.n=e),j.s=e,t.n=e,32&j.f&&t.S(e),e;if(e.i===-1)return e.i=0,e.n!==void 0&&(e.n.p=e.p,e.p!==void 0&&(e.p.n=e.n),e.p=j.s,e.n=void 0,j.s.n=e,j.s=e),e}}function Y(t,e){this.v=t,this.i=0,this.n=void 0,this.t=void 0,this.l=0,this.W=e?.watched,this.Z=e?.unwatched,this.name=e?.name}Y.prototype.brand=oi;Y.prototype.h=function(){return!0};Y.prototype.S=function(t){var e=this,n=this.t;n!==t&&t.e===void 0&&(t.x=n,this.t=t,n!==void 0?n.e=t:Fe(function(){var o;(o=e.W)==null||o.call(e)}))};Y.prototype.U=function(t){var e=this;if(this.t!==void 0){var n=t.e,o=t.x;n!==void 0&&(n.x=o,t.e=void 0),o!==void 0&&(o.e=n,t.x=void 0),t===this.t&&(this.t=o,o===void 0&&Fe(function(){var r;(r=e.Z)==null||r.call(e)}))}};Y.prototype.subscribe=function(t){var e=this;return le(function(){var n=e.value;Fe(function(){return t(n)})},{name:"sub"})};Y.prototype.valueOf=function(){return this.value};Y.prototype.toString=function(){return this.value+""};Y.prototype.toJSON=function(){return this.value};Y.prototype.peek=function(){var t=this;return Fe(function(){return t.value})};Object.defineProperty(Y.prototype,"value",{get:function(){var t=mo(this);return t!==void 0&&(t.i=this.i),this.v},set:function(t){if(t!==this.v){if(Tt>100)throw new Error("Cycle detected");(function(n){ge!==0&&Tt===0&&n.l!==wn&&(n.l=wn,At={S:n,v:n.v,i:n.i,o:At})})(this),this.v=t,this.i++,$t++,ge++;try{for(var e=this.t;e!==void 0;e=e.x)e.t.N()}finally{Ot()}}}});function W(t,e){return new Y(t,e)}function po(t){for(var e=t.s;e!==void 0;e=e.n)if(e.S.i!==e.i||!e.S.h()||e.S.i!==e.i)return!0;return!1}function ho(t){for(var e=t.s;e!==void 0;e=e.n){var n=e.S.n;if(n!==void 0&&(e.r=n),e.S.n=e,e.i=-1,e.n===void 0){t.s=e;break}}}function bo(t){for(var e=t.s,n=void 0;e!==void 0;){var o=e.p;e.i===-1?(e.S.U(e),o!==void 0&&(o.n=e.n),e.n!==void 0&&(e.n.p=o)):n=e,e.S.n=e.r,e.r!==void 0&&(e.r=void 0),e=o}t.s=n}function Ie(t,e){Y.call(this,void 0,e),this.x=t,this.s=void 0,this.g=$t-1,this.f=4}Ie.prototype=new Y;Ie.prototype.h=function(){if(this.f&=-3,1&this.f)return!1;if((36&this.f)==32||(this.f&=-5,this.g===$t))return!0;if(this.g=$t,this.f|=1,this.i>0&&!po(this))return this.f&=-2,!0;var t=j;try{ho(this),j=this;var e=this.x();(16&this.f||this.v!==e||this.i===0)&&(this.v=e,this.f&=-17,this.i++)}catch(n){this.v=n,this.f|=16,this.i++}return j=t,bo(this),this.f&=-2,!0};Ie.prototype.S=function(t){if(this.t===void 0){this.f|=36;for(var e=this.s;e!==void 0;e=e.n)e.S.S(e)}Y.prototype.S.call(this,t)};Ie.prototype.U=function(t){if(this.t!==void 0&&(Y.prototype.U.call(this,t),this.t===void 0)){this.f&=-33;for(var e=this.s;e!==void 0;e=e.n)e.S.U(e)}};Ie.prototype.N=function(){if(!(2&this.f)){this.f|=6;for(var t=this.t;t!==void 0;t=t.x)t.t.N()}};Object.defineProperty(Ie.prototype,"value",{get:function(){if(1&this.f)throw new Error("Cycle detected");var t=mo(this);if(this.h(),t!==void 0&&(t.i=this.i),16&this.f)throw this.v;return this.v}});function fe(t,e){return new Ie(t,e)}function go(t){var e=t.j;if(t.j=void 0,typeof e=="function"){ge++;var n=j;j=void 0;try{e()}catch(o){throw t.x=void 0,t.f&=-2,t.f|=8,xn(t),o}finally{j=n,Ot()}}}function xn(t){for(var e=t.s;e!==void 0;e=e.n)e.S.U(e);t.s=void 0,go(t)}function ii(t){if(j!==this)throw new Error("Out-of-order effect");bo(this),j=t,this.f&=-2;try{8&this.f&&xn(this)}finally{Ot()}}function Ge(t,e){this.x=t,this.j=void 0,this.s=void 0,this.u=void 0,this.f=32,this.name=e?.name,lt&&lt.push(this)}Ge.prototype.c=function(){var t=this.S();try{if(8&this.f||this.x===void 0)return;var e=this.x();typeof e=="function"&&(this.j=e)}finally{t()}};Ge.prototype.S=function(){if(1&this.f)throw new Error("Cycle detected");this.f|=1,this.f&=-9,go(this),ho(this),ge++;var t=j;return j=this,ii.bind(this,t)};Ge.prototype.N=function(){2&this.f||(this.f|=2,this.u=ct,ct=this)};Ge.prototype.d=function(){this.x=void 0,this.f|=8,1&this.f||xn(this)};Ge.prototype.dispose=function(){this.d()};function le(t,e){var n=new Ge(t,e);try{n.c()}catch(r){throw n.d(),r}var o=n.d.bind(n);return o[Symbol.dispose]=o,o}var _o,ft,Et,si=typeof window<"u"&&!!window.__PREACT_SIGNALS_DEVTOOLS__;var vo=[];le(function(){_o=this.N})();function Ue(t,e){P[t]=e.bind(null,P[t]||function(){})}function ut(t){if(Et){var e=Et;Et=void 0,e()}Et=t&&t.S()}function yo(t){var e=this,n=t.data,o=Xe(n);o.name="ReactiveDom",o.value=n;var r=$(function(){for(var i=e,l=e.__v;l=l.__;)if(l.__c){l.__c.__$f|=4;break}var f=fe(function(){var m=o.value.value;return m===0?0:m===!0?"":m||""}),u=fe(function(){return!Array.isArray(f.value)&&!fn(f.value)}),p=le(function(){if(this.N=wo,u.value){var m=f.value;i.__v&&i.__v.__e&&i.__v.__e.nodeType===3&&(i.__v.__e.data=m)}}),h=e.__$u.d;return e.__$u.d=function(){p(),h.call(this)},[u,f]},[]),a=r[0],s=r[1];return a.value?s.peek():s.value}yo.displayName="ReactiveTextNode";Object.defineProperties(Y.prototype,{constructor:{configurable:!0,value:Gn(T,null).constructor},type:{configurable:!0,value:yo},props:{configurable:!0,get:function(){var t=this;return{data:{get value(){return t.value}}}}},__b:{configurable:!0,value:1}});Ue("__b",function(t,e){if(ut(),ft=void 0,typeof e.type=="string"){var n,o=e.props;for(var r in o)if(r!=="children"){var a=o[r];a instanceof Y&&(n||(e.__np=n={}),n[r]=a,o[r]=a.peek())}}t(e)});Ue("__r",function(t,e){if(t(e),e.type!==T){ut();var n,o=e.__c;o&&(o.__$f&=-2,(n=o.__$u)===void 0&&(o.__$u=n=(function(r,a){var s;return le(function(){s=this},{name:a}),s.c=r,s})((function(r){return function(){var a;si&&((a=this.y)==null||a.call(this)),r.__$f|=1,r.setState({})}})(o),typeof e.type=="function"?e.type.displayName||e.type.name:""))),ft=o,ut(n)}});Ue("__e",function(t,e,n,o){ut(),ft=void 0,t(e,n,o)});Ue("diffed",function(t,e){ut(),ft=void 0;var n;if(typeof e.type=="string"&&(n=e.__e)){var o=e.__np,r=e.props,a=n.U;if(a)for(var s in a){var i=a[s];i===void 0||o&&s in o||(i.d(),a[s]=void 0)}if(o){a||(a={},n.U=a);for(var l in o){var f=a[l],u=o[l];f===void 0?(f=li(n,l,u,r),a[l]=f):f.o(u,r)}}}t(e)});function li(t,e,n,o){var r=e in t&&t.ownerSVGElement===void 0,a=W(n);return{o:function(s,i){a.value=s,o=i},d:le(function(){this.N=wo;var s=a.value.value;o[e]!==s&&(o[e]=s,r?t[e]=s:s!=null&&(s!==!1||e[4]==="-")?t.setAttribute(e,s):t.removeAttribute(e))})}}Ue("unmount",function(t,e){if(typeof e.type=="string"){var n=e.__e;if(n){var o=n.U;if(o){n.U=void 0;for(var r in o){var a=o[r];a&&a.d()}}}var s=e.__np;if(s){var i=e.props;for(var l in s)i[l]=s[l]}e.__np=void 0}else{var f=e.__c;if(f){f.__$f|=8;var u=f.__$u;u&&(f.__$u=void 0,u.d());var p=f.__$m;if(p){f.__$m=void 0;for(var h;h=p.pop();)h[Symbol.dispose]&&h[Symbol.dispose]()}}}t(e)});Ue("__k",function(t){return Fe(t)});Ue("__h",function(t,e,n,o){o<3&&(e.__$f|=2),t(e,n,o)});Ve.prototype.shouldComponentUpdate=function(t,e){if(this.__R)return!0;var n=this.__$u,o=n&&n.s!==void 0;for(var r in e)return!0;if(this.__f||typeof this.u=="boolean"&&this.u===!0){var a=2&this.__$f;if(!(o||a||4&this.__$f)||1&this.__$f)return!0}else if(!(o||4&this.__$f)||3&this.__$f)return!0;for(var s in t)if(s!=="__source"&&t[s]!==this.props[s])return!0;for(var i in this.props)if(!(i in t))return!0;return!1};function Xe(t,e){return $(function(){return W(t,e)},[])}function Ye(t,e){var n=ie(t);return n.current=t,ft.__$f|=4,$(function(){return fe(function(){return n.current()},e)},[])}var ci=function(t){queueMicrotask(function(){queueMicrotask(t)})};function ui(){se(function(){for(var t;t=vo.shift();)_o.call(t)})}function wo(){vo.push(this)===1&&(P.requestAnimationFrame||ci)(ui)}function kn(t){return new Response(new Blob([t]).stream().pipeThrough(new DecompressionStream("deflate"))).arrayBuffer()}async function xo(t){let e=URL.createObjectURL(new Blob([await kn(t)],{type:"text/javascript"}));try{return await import(e)}finally{URL.revokeObjectURL(e)}}async function ko(t){let e=await kn(t),n=new DataView(e).getUint32(0,!0),o=new Uint8Array(e,4+n),r=new TextDecoder().decode(new Uint8Array(e,4,n));return JSON.parse(r,(a,s)=>s?.$column===void 0?s:fi(s,o))}function fi(t,e){let{$column:n,length:o,planes:r,base:a,steps:s}=t;if(t.float)return new Float64Array(e.slice(n,n+8*o).buffer);let i=new Float64Array(o),l=0;for(let f=0;f<o;f++){let u=0;for(let p=r-1;p>=0;p--)u=u*256+e[n+p*o+f];s&&(l+=e[n+f]&1?-(u+1)/2:u/2),i[f]=s?l:a+u}return t.wide?i:new Int32Array(i)}var Sn=new Map,Lt=class t{hosts=[];kept=new Map;static open(e){let n=Sn.get(e.token)??new t;return Sn.set(e.token,n),n.hosts.unshift(e),n}close(e){this.hosts=this.hosts.filter(n=>n!==e),this.hosts.length||Sn.delete(e.token)}get standalone(){return!!this.hosts[0]?.standalone}once(e,n){return this.kept.has(e)||this.kept.set(e,n()),this.kept.get(e)}section(e){return this.once(`section ${e}`,async()=>await ko(await this.hosts[0].fetch(e)))}watch(e){return this.once(`watch ${e}`,()=>{let n=W({});return(e.endsWith(".js")?this.script(e):this.section(e)).then(r=>n.value={value:r},r=>n.value={error:r.message}),n}).value}async script(e){return Cn.has(e)||Cn.set(e,await xo(await this.hosts[0].fetch(e))),Cn.get(e)}select(e,n){let o=this.hosts[0];if(!o?.select)return;let r=n(),a=r&&new Uint8Array((r.length>>3)+1);if(r&&a)for(let s=0;s<r.length;s++)a[s>>3]|=r[s]<<(s&7);o.select(e,a)}},Cn=new Map;var mi=new Intl.Collator("en",{numeric:!0});function z(t){let e=new Int32Array(t);for(let n=0;n<t;n++)e[n]=n;return e}function So(t){let e=new Int32Array(t.length),n=0;for(let o=0;o<t.length;o++)t[o]&&(e[n++]=o);return e.subarray(0,n)}function ee(t,e,n=0,o=t.length){for(;n<o;){let r=n+o>>>1;t[r]>e?o=r:n=r+1}return n}function Co(t){let e=new Int32Array(t.length);return Mn(z(t.length),n=>t[n],!1).forEach((n,o)=>{e[n]=o}),e}function Mn(t,e,n){let o=n?-1:1,r=new Int32Array(t.length),a=new Float64Array(t.length),s=[],i=[],l=0,f=!0;for(let h=0;h<t.length;h++){let m=e(t[h]);if(typeof m=="string")s[l]=m;else if(m==null||Number.isNaN(m)){i.push(t[h]);continue}else a[l]=o*m,f&&=Number.isSafeInteger(m);r[l++]=t[h]}let u=s.length?z(l).sort((h,m)=>o*mi.compare(s[h],s[m])||h-m):f?pi(a.subarray(0,l)):z(l).sort((h,m)=>a[h]-a[m]||h-m),p=new Int32Array(t.length);for(let h=0;h<l;h++)p[h]=r[u[h]];return p.set(i,l),p}function pi(t){let[e,n,o]=[1/0,-1/0,!0];for(let i=0;i<t.length;i++)t[i]<e&&(e=t[i]),t[i]>=n?n=t[i]:o=!1;let r=z(t.length);if(o)return r;let a=new Int32Array(t.length),s=new Uint16Array(t.length);for(let i=1;i<=n-e;i*=2048){let l=new Int32Array(2049);for(let f=0;f<t.length;f++)s[f]=(t[f]-e)/i&2047,l[s[f]+1]++;for(let f=0;f<2048;f++)l[f+1]+=l[f];for(let f=0;f<t.length;f++)a[l[s[r[f]]]++]=r[f];[r,a]=[a,r]}return r}function Tn(t,e){if(!t.length)return NaN;let n=e*(t.length-1),o=Math.floor(n),[r,a]=[0,t.length-1];for(;r<a;){let i=t[r+Math.floor(Math.random()*(a-r+1))],[l,f]=[r,a];for(;l<=f;){for(;t[l]<i;)l++;for(;t[f]>i;)f--;if(l>f)break;let u=t[l];t[l++]=t[f],t[f--]=u}if(o<=f)a=f;else if(o>=l)r=l;else break}if(n===o)return t[o];let s=1/0;for(let i=o+1;i<t.length;i++)t[i]<s&&(s=t[i]);return t[o]+(s-t[o])*(n-o)}var Pt={text:"",regex:!1};function Te({text:t,regex:e}){if(!e){let n=t.toLowerCase();return o=>o.toLowerCase().includes(n)}try{let n=new RegExp(t,"i");return o=>n.test(o)}catch{return null}}var Rt=class{calls;timed;total;least;most;constructor(e){[this.calls,this.timed,this.total]=[0,0,0].map(()=>new Float64Array(e)),this.least=new Float64Array(e).fill(1/0),this.most=new Float64Array(e).fill(-1/0)}add(e,n,o,r,a){this.timed[e]+=n,this.total[e]+=o,this.least[e]=Math.min(this.least[e],r),this.most[e]=Math.max(this.most[e],a)}},Nt=class{offsets;members;constructor(e,n,o){let r=new Int32Array(n+1);for(let i=0;i<e.length;i++)(!o||o[i])&&r[e[i]+1]++;for(let i=0;i<n;i++)r[i+1]+=r[i];let[a,s]=[new Int32Array(r[n]),r.slice()];for(let i=0;i<e.length;i++)(!o||o[i])&&(a[s[e[i]]++]=i);[this.offsets,this.members]=[r,a]}size(e){return this.offsets[e+1]-this.offsets[e]}of(e){return this.members.subarray(this.offsets[e],this.offsets[e+1])}},mt=class extends Rt{constructor(n,o){super(n.copy.length);this.work=n;let{group:r,duration:a,sums:s}=n;this.rows=new Nt(r,n.copy.length,o);for(let i=0;i<r.length;i++){if(o&&!o[i])continue;let l=a[i],f=s?te(s.count[i]):1;this.calls[r[i]]+=f,!(l<0)&&(s?this.add(r[i],f,s.total[i],te(s.least[i]),te(s.most[i])):this.add(r[i],1,l,l,l))}}work;rows},Ft=class extends Rt{constructor(n,o,r){super(o.labels.length);this.sums=n;this.dimension=o;let a=r.map((i,l)=>Number(i&&n.rows.size(l)>0));this.work=n.work,this.groups=new Nt(o.of,o.labels.length,a),a.forEach((i,l)=>{i&&(this.calls[o.of[l]]+=n.calls[l],this.add(o.of[l],n.timed[l],n.total[l],n.least[l],n.most[l]))}),this.timed.forEach((i,l)=>{i===0&&(this.total[l]=this.least[l]=this.most[l]=NaN)}),this.present=Int32Array.from(o.labels.keys()).filter(i=>this.groups.size(i)),this.allCalls=this.calls.reduce((i,l)=>i+l,0);let s=this.timed.some(i=>i!==0);this.allTime=s?this.total.reduce((i,l)=>i+(l||0),0):NaN}sums;dimension;present;allCalls;allTime;work;groups;quantiles=new Map;histograms=new Map;mean(n){return this.total[n]/this.timed[n]}share(n){return this.total[n]/this.allTime}rows(n){let o=this.unordered(n);if(o.length<this.work.group.length/50)return o.sort();let r=new Uint8Array(this.work.group.length);for(let a=0;a<o.length;a++)r[o[a]]=1;return So(r)}unordered(n){let o=Array.from(this.groups.of(n),s=>this.sums.rows.of(s)),r=new Int32Array(o.reduce((s,i)=>s+i.length,0)),a=0;for(let s of o)r.set(s,a),a+=s.length;return r}middleAndTail(n){let o=this.quantiles.get(n);if(!o){let r=this.work.sums?[]:this.unordered(n),{duration:a}=this.work,s=new Float64Array(r.length),i=0;for(let l=0;l<r.length;l++)a[r[l]]>=0&&(s[i++]=a[r[l]]);o=[Tn(s.subarray(0,i),.5),Tn(s.subarray(0,i),.95)],this.quantiles.set(n,o)}return o}extent(n){let[o,r]=[Math.max(this.least[n],1),Math.max(this.most[n],1)],a=Math.sqrt(Math.max(2*o/r,1));return[o/a,r*a]}histogram(n,o){let r=`${n} ${o}`,a=this.histograms.get(r);if(!a){a=new Float64Array(o);let[s,i]=this.extent(n),l=o/Math.log(i/s),{duration:f,sums:u}=this.work,p=this.unordered(n);for(let h=0;h<p.length;h++){if(f[p[h]]<0)continue;let m=Math.floor(Math.log(Math.max(f[p[h]],s)/s)*l);a[Math.min(m,o-1)]+=u?u.count[p[h]]:1}this.histograms.set(r,a)}return a}};function te(t){return t<0?NaN:t}var hi=Symbol.for("pv"),di=0;function c(t,e,n,o,r,a){e||(e={});var s,i,l=e;if("ref"in l&&typeof t!="function")for(i in l={},e)i=="ref"?s=e[i]:l[i]=e[i];var f={type:t,props:l,key:n,ref:s,__k:null,__:null,__b:0,__e:null,__c:null,constructor:hi,__v:--di,__i:-1,__u:0};return(r||a)&&(f.__source=r,f.__self=a),P.vnode&&P.vnode(f),f}function It({search:t}){let{text:e,regex:n}=t.value,o=!Te(t.value);return c("span",{class:"search",children:[c("input",{type:"search","aria-label":"Search",placeholder:n?"Regular expression":"Search names","aria-invalid":o,spellcheck:!1,value:e,onInput:r=>{t.value={regex:n,text:r.currentTarget.value}}}),c("button",{type:"button","aria-label":"Regular expression",title:"Regular expression","aria-pressed":n,onClick:()=>{t.value={text:e,regex:!n}},children:".*"}),o&&c("small",{role:"alert",children:"Not a regular expression yet, so it filters nothing."})]})}function _e({label:t,checked:e,onChange:n}){return c("label",{children:[c("input",{type:"checkbox",checked:e,onChange:o=>n(o.currentTarget.checked)})," ",t]})}function Ae({label:t,value:e,options:n,onChange:o}){return c("label",{children:[t," ",c("select",{"aria-label":t,value:e,onChange:r=>o(r.currentTarget.value),children:n.map(([r,a])=>c("option",{value:r,children:a},r))})]})}function ve({text:t,onClear:e}){return c("button",{type:"button",class:"chip",title:`Remove: ${t}`,"aria-label":`Remove ${t}`,onClick:e,children:[c("span",{children:t})," \xD7"]})}function Ut({label:t,children:e}){return c("details",{class:"menu",onFocusOut:({currentTarget:n,relatedTarget:o})=>{n.contains(o)||(n.open=!1)},onKeyDown:n=>{n.key!=="Escape"||!n.currentTarget.open||(n.currentTarget.open=!1,n.currentTarget.querySelector("summary")?.focus(),n.stopPropagation())},children:[c("summary",{children:t}),c("div",{tabIndex:-1,children:e})]})}function De({title:t,children:e}){return c("details",{class:"section",open:!0,children:[c("summary",{children:t}),e]})}function Dt({tabs:t}){let[e,n]=I([0]),o=e[0],r=s=>n([s,...e.filter(i=>i!==s)]);return c(T,{children:[c("div",{class:"tabs",role:"tablist",onKeyDown:s=>{let i={ArrowRight:1,ArrowLeft:t.length-1}[s.key];if(!i)return;let l=(o+i)%t.length;r(l),s.currentTarget.children[l].focus()},children:t.map(([s],i)=>c("button",{type:"button",role:"tab","aria-selected":i===o,tabIndex:i===o?0:-1,onClick:()=>r(i),children:s},s))}),t.map(([s,i],l)=>e.includes(l)&&c("div",{role:"tabpanel","aria-label":s,hidden:l!==o,children:i},s))]})}function Je({text:t}){let[e,n]=I();return c("div",{class:"copyable",children:[c("code",{children:t}),c("button",{type:"button",onClick:async r=>{let a=r.currentTarget.previousElementSibling;try{await navigator.clipboard.writeText(t),n([t,"Copied"])}catch{getSelection()?.selectAllChildren(a),n([t,"Press Ctrl+C"])}},children:e?.[0]===t?e[1]:"Copy"})]})}var To=[[1e9,"s"],[1e6,"ms"],[1e3,"\xB5s"],[1,"ns"]],bi=[[2**40,"TiB"],[2**30,"GiB"],[2**20,"MiB"],[2**10,"KiB"],[1,"B"]],Mo=[[1e15,"P"],[1e12,"T"],[1e9,"G"],[1e6,"M"],[1e3,"k"],[1,""]],Ao=new Intl.NumberFormat("en-US",{maximumFractionDigits:1}),An=new Intl.NumberFormat("en-US",{maximumSignificantDigits:3}),Ze=t=>Number.isFinite(t);function Ht(t,e){return e.find(([n])=>Math.abs(t)>=n*.9995)??e[e.length-1]}function $o(t,e){if(!Ze(t))return"\u2013";let[n,o]=Ht(t,e),r=Math.abs(t/n);return`${(t/n).toFixed(n===1||r>=99.95?0:r>=9.995?1:2)} ${o}`}var S=t=>$o(t,To),ue=t=>$o(t,bi),O=t=>Ze(t)?Ao.format(t):"\u2013",Qe=(t,e)=>(Ze(t)&&t>0?"+":"")+e(t),ne=(t,e,n=`${e}s`)=>`${O(t)} ${t===1?e:n}`;function me(t){return Ze(t)?t>0&&t<5e-4?"<0.1%":`${(100*t).toFixed(1)}%`:"\u2013"}function He(t){if(!Ze(t))return"\u2013";let e=Math.round((t-1)*1e3)/10;return t>=3?`${t.toFixed(1)}\xD7`:`${e>=0?"+":""}${e.toFixed(1)}%`}function ye(t,e,n=t){let[o,r]=Ht(Math.max(Math.abs(n),e),To),a=Math.max(0,Math.ceil(Math.log10(o/Math.max(e,1))-1e-9));return`${(t/o).toFixed(a)} ${r}`}function Q(t,e){if(!Ze(t))return"\u2013";if(e==="%")return`${t.toFixed(1)}%`;if(e==="byte")return ue(t);if(e==="KiB")return ue(t*1024);if(e==="ns")return S(t);if(e&&["byte/s","FLOP/s","FLOP","Hz"].includes(e)){let[o,r]=Ht(t,Mo);return`${An.format(t/o)} ${r}${e.replace("byte","B")}`}if(e?.endsWith("/s")&&Math.abs(t)>=1e6){let[o,r]=Ht(t,Mo);return`${An.format(t/o)}${r} ${e}`}let n=Math.abs(t)>=100?Ao.format(Math.round(t)):An.format(t);return e?`${n} ${e}`:n}function $e(t,e){return t.length<=e?t:`${t.slice(0,e-1)}\u2026`}var We={name:"Kernel",op:"Op",range:"Range",module:"Module",line:"Line",stack:"Call site",stream:"Stream",device:"Device",rank:"Rank"};function gi(t){let{copy:e,duration:n}=t.work,o=t.dispatch.value;if(o!==null)return`Selected: one dispatch of ${S(te(n[o]))}`;if(!t.isFiltered())return"";let{calls:r,total:a}=t.sums.value,[s,i]=[new Float64Array(2),new Float64Array(2)];t.groupMask().forEach((f,u)=>{f&&(s[e[u]]+=r[u],i[e[u]]+=a[u])});let l=(f,u,p)=>(i[f]?`${S(i[f])} in `:"")+ne(s[f],u,p);return`Selected: ${l(0,"kernel")}${s[1]?`, ${l(1,"copy","copies")}`:""}`}function Oo({store:t}){let{work:e}=t,[n,o,r]=[t.span.value,t.subset.value,t.dispatch.value],a=Ye(()=>gi(t)).value,s=n?(n[1]-n[0])/100:0;return c("div",{class:"tools filters",children:[c(It,{search:t.search}),e.runtime.includes(1)&&c(_e,{label:"Hide the runtime's kernels",checked:t.hideRuntime.value,onChange:i=>{t.hideRuntime.value=i}}),Object.entries(t.picks.value).map(([i,l])=>{let f=e.dimensions[i].labels[l],u=["op","range","module"].includes(i)?`${i} ${f}`:f;return c(ve,{text:u,onClear:()=>t.pick(i,null)},i)}),n&&c(ve,{text:`running from ${ye(n[0],s,n[1])} to ${ye(n[1],s)}`,onClear:()=>{t.span.value=null}}),o&&c(ve,{text:o.text,onClear:()=>{t.subset.value=null}}),r!==null&&c(ve,{text:`${t.labelOf("name",r)}, id ${e.dispatches?.id[r]}`,onClear:()=>{t.dispatch.value=null}}),c("small",{class:"end",role:"status",children:a})]})}function Eo({value:t}){return c("span",{class:"share",children:[me(t),c("span",{class:"bar",children:c("i",{style:{width:`${100*(t||0)}%`}})})]})}function Wt({counts:t,label:e}){let n=Math.max(...t),o=Array.from(t,(r,a)=>r?`M${a} 16v-${1.5+14.5*r/n}h.85V16z`:"");return c("svg",{class:"histogram",viewBox:`0 0 ${t.length} 16`,preserveAspectRatio:"none",role:"img",children:[c("title",{children:e}),c("path",{d:o.join("")})]})}function pe({label:t,full:e,colour:n}){return c("span",{class:"name",title:$e(e??t,600),children:[n&&c("i",{class:"swatch",style:{background:n}}),t]})}function we({warnings:t}){return c(T,{children:t.map(([e,n])=>c("p",{class:"warning",children:[c("b",{children:[e,":"]})," ",n]},e+n))})}function jt({tiles:t}){return c("dl",{class:"tiles",children:t.map(({label:e,value:n,note:o})=>c("div",{children:[c("dt",{children:e}),c("dd",{children:[c("b",{children:n})," ",c("small",{children:o})]})]},e))})}function he({facts:t}){return c("dl",{class:"facts",children:t.map(([e,n])=>c("div",{children:[c("dt",{children:e}),c("dd",{children:n})]},e))})}function oe({state:t}){return t.error?c(we,{warnings:[["Could not load",t.error]]}):c("p",{class:"empty",children:"Loading\u2026"})}function Bt({tip:t,width:e}){if(!t)return null;let n=t.x>e/2?{right:`${e-t.x+12}px`}:{left:`${t.x+12}px`};return c("div",{class:"tooltip",role:"tooltip",style:{...n,top:`${t.y+14}px`},children:[c("b",{children:$e(t.lines[0],160)}),t.lines.slice(1).map(o=>c("div",{children:$e(o,200)},o))]})}function Oe(t){let[e,n]=I(0),[o,r]=I(0);return Ne(()=>{let a=t.current;if(!a)return;let s=()=>{a.clientWidth&&(n(a.clientWidth),r(a.clientHeight))},i=new ResizeObserver(()=>requestAnimationFrame(s));return i.observe(a),s(),()=>i.disconnect()},[t]),[e,o]}var de=26,Lo=8e6,Po=560;function _i(t,e){let n=e.map(({width:r,narrow:a,grows:s})=>t<Po?a??(s?Math.min(r,140):r):r),o=t;for(let r of n){if(r>o){n[Math.max(e.findIndex(({text:a})=>a),0)]+=o<t?o:0;break}o-=r}return n}function K({label:t,rows:e,columns:n,most:o=10,chosen:r,reveal:a,onChoose:s,...i}){let l=co(),f=ie(null),[u,p]=Oe(f),[h,m]=I(i.sort),[d,y]=I(0),[b,_]=I(0),g=n.find(k=>k.title===h?.title)?.key,x=$(()=>g&&h?Mn(e,g,h.descending):e,[e,h,!g]),A=Math.max(p-de,Math.min(x.length,o)*de),v=Math.min(x.length*de,Lo),E=v<Lo?1:(x.length*de-A)/(v-A),F=Math.min(d,Math.max(v-A,0)),R=Math.max(Math.floor(F*E/de)-4,0),L=Array.from(x.subarray(R,R+Math.ceil(A/de)+9)),U=Math.min(b,x.length-1),X=k=>{let H=Math.max(0,Math.min(k,x.length-1));_(H);let[Se,ot]=[Math.ceil(((H+1)*de-A)/E),Math.floor(H*de/E)];f.current&&(f.current.scrollTop=Math.min(Math.max(F,Se),ot))};Ne(()=>{let k=a===void 0?-1:x.indexOf(a);k>=0&&X(k)},[a]);let B=k=>{if(k.target!==k.currentTarget)return;let H={ArrowDown:1,ArrowUp:-1,PageDown:o,PageUp:-o,End:1/0,Home:-1/0};if(k.key in H)X(U+H[k.key]);else if((k.key==="Enter"||k.key===" ")&&!k.shiftKey&&U>=0)s?.(x[U]);else return;k.preventDefault(),k.stopPropagation()},J=({title:k,text:H})=>{m({title:k,descending:h?.title===k?!h.descending:!H}),X(0)},D=_i(u,n),ce={"--columns":n.map(({grows:k},H)=>k?`minmax(${D[H]}px,${k}fr)`:`${D[H]}px`).join(" "),"--least":`${D.reduce((k,H)=>k+H,0)}px`,maxHeight:`${(o+1.5)*de}px`};return c("div",{class:`table${s?" choosable":""}${u<Po?" narrow":""}`,role:"grid","aria-label":t,"aria-rowcount":x.length+1,"aria-activedescendant":U>=R&&U<R+L.length?`${l}-${U}`:void 0,tabIndex:0,ref:f,style:ce,onScroll:k=>y(k.currentTarget.scrollTop),onKeyDown:B,children:[c("div",{class:"head",role:"row",children:n.map(k=>{let H=h?.title!==k.title?void 0:h.descending?"descending":"ascending";return c("div",{role:"columnheader","aria-sort":H,class:k.text?"text":"",title:k.hint,children:k.key?c("button",{type:"button",onClick:()=>J(k),children:[k.colour&&c("i",{class:"swatch",style:{background:k.colour}}),k.title]}):k.title},k.title)})}),c("div",{class:"body",role:"rowgroup",style:{height:`${v}px`},children:L.map((k,H)=>c("div",{id:`${l}-${R+H}`,role:"row","aria-rowindex":R+H+2,"aria-selected":r?.(k),class:R+H===U?"active":"",style:{top:`${F+(R+H)*de-F*E}px`},onClick:()=>{_(R+H),s?.(k)},children:n.map(Se=>c("div",{role:"gridcell",class:Se.text?"text":"",children:Se.cell(k)},Se.title))},k))}),!x.length&&c("p",{class:"empty",children:i.empty??"Nothing matches."})]})}function C(t,e,n,o=78){return{title:t,width:o,key:e,cell:r=>n(e(r))}}function q(t,e,n,o=0){return{title:t,width:n,grows:o,text:!0,key:e,cell:r=>c("span",{title:e(r),children:e(r)})}}function Kt({about:t}){return c("details",{class:"section",children:[c("summary",{children:"How these traces were made"}),c("div",{class:"panes",children:t.origins.map(({label:e,facts:n})=>c("div",{children:[c("h3",{children:e}),c(he,{facts:n})]},e))})]})}var Ro={...We,counters:"Counter"},No={slower:"worse",faster:"better"};function vi(t,e){let[n,o,r]=[W(Object.keys(e.tables)[0]??"name"),W(Pt),W(!1)],a=W(null),s=i=>{let l=Te(o.value);return(!l||[i.label,i.name,i.counter].some(u=>u&&l(u)))&&!(r.value&&["same","uncertain"].includes(i.verdict))};return le(()=>{let i=e.tables[n.value]??[],l=a.value&&i.includes(a.value)?a.value:null;t.select({key:n.value},()=>Uint8Array.from(i,f=>Number(l?f===l:s(f))))}),{key:n,search:o,changedOnly:r,picked:a,passes:s}}var Fo=({low:t,high:e})=>t===null?"\u2013":`${He(t)} to ${He(e)}`;function yi({row:t,reach:e}){let n=s=>50+47*Math.max(-1,Math.min(Math.log(s)/e,1)),{ratio:o,low:r,high:a}=t;return c("span",{class:`scale ${No[t.verdict]??"faint"}`,children:[c("i",{class:"zero",style:{left:"50%"}}),r!==null&&a!==null&&c("i",{class:"interval",style:{left:`${n(r)}%`,width:`${n(a)-n(r)}%`}}),o!==null&&c("i",{class:"point",style:{left:`${n(o)}%`}})]})}function wi(t,e){let n=Math.min(e.reduce((a,{ratio:s})=>Math.max(a,1.2*Math.abs(Math.log(s||1))),Math.log(1.25)),Math.log(8)),o=(a,s)=>t==="counters"?{...C(a,i=>e[i][s],String,120),cell:i=>Q(e[i][s],e[i].unit)}:C(a,i=>e[i][`calls_${s}`]?e[i][`${s}_ns`]:null,S),r=a=>[...new Set([e[a].calls_before,e[a].calls_after].map(O))].join(" \u2192 ");return[{...q(t==="counters"?"Kernel":Ro[t],a=>e[a].label,170,4),cell:a=>c(pe,{label:e[a].label,full:e[a].name})},t==="counters"?q("Counter",a=>e[a].counter??"",160,2):{title:"Calls",width:84,key:a=>e[a].calls_after,cell:r},o("Before","before"),o("After","after"),...t==="counters"?[]:[C("Effect",a=>e[a].effect_ns,a=>Qe(a,S),82)],C(t==="counters"?"Change":"Per call",a=>e[a].ratio,He,72),{title:`${He(Math.exp(-n))} \u2026 ${He(Math.exp(n))}`,hint:"The ratio and its 95% interval, on a logarithmic scale. What lies beyond is drawn at the edge.",width:130,grows:1,cell:a=>c(yi,{row:e[a],reach:n})},{title:"95% interval",width:144,cell:a=>Fo(e[a])},{...q("Verdict",a=>e[a].verdict,84),cell:a=>c("span",{class:No[e[a].verdict],title:e[a].note??void 0,children:e[a].direction??e[a].verdict})}]}function Io({link:t,about:e,part:n}){let{key:o,search:r,changedOnly:a,picked:s,passes:i}=t.once("state",()=>vi(t,e)),{total:l}=e,f=e.tables[o.value]??[],u=$(()=>z(f.length).filter(d=>i(f[d])),[f,r.value,a.value]),p=l.before_ns&&l.after_ns?l.after_ns/l.before_ns:null,h=[{label:"Before",value:S(l.before_ns),note:ne(l.calls_before,"kernel")},{label:"After",value:S(l.after_ns),note:ne(l.calls_after,"kernel")},{label:"Change",value:He(p),note:Fo(l)},{label:"Verdict",value:l.verdict,note:l.note??""}],m=s.value&&f.includes(s.value)?s.value:null;return c(T,{children:[c("p",{class:"faint",children:e.sources.join(" \xB7 ")}),n!=="ratios"&&c(jt,{tiles:h}),c(we,{warnings:e.warnings}),n!=="ratios"&&e.paragraphs.map(d=>c("p",{class:"prose",children:d.join(" ")},d)),n!=="overview"&&c(T,{children:[c("div",{class:"tools",children:[c(It,{search:r}),c(Ae,{label:"Compare by",value:o.value,options:Object.keys(e.tables).map(d=>[d,Ro[d]]),onChange:d=>{o.value=d}}),c(_e,{label:"Only what changed",checked:a.value,onChange:d=>{a.value=d}})]}),c(K,{label:"Ratios",rows:u,columns:wi(o.value,f),most:16,chosen:d=>f[d]===m,onChoose:d=>{s.value=f[d]===m?null:f[d]}}),m&&c("section",{class:"details","aria-label":"Details",children:[c(Je,{text:m.name??m.label}),m.note&&c("p",{children:["Note: ",m.note,"."]})]})]}),!n&&c(Kt,{about:e})]})}var xi=250;function Do(t,e){let[n,o]=[new Float64Array(e.length),new Float64Array(e.length)],r=new Float64Array(e.length+1),a=t.busy??t.duration;for(let s=0;s<e.length;s++)n[s]=t.start[e[s]],o[s]=n[s]+t.duration[e[s]],r[s+1]=r[s]+Math.min(a[e[s]],t.duration[e[s]]);return{spans:e,starts:n,ends:o,busy:r}}function et(t,e,n){let{start:o,duration:r}=t,a=e.map(()=>[]),s=e.map(()=>[]),i=[],l=new Int32Array(o.length).fill(-1);for(let u=0;u<o.length;u++){let p=n(u);if(p<0)continue;let h=a[p],m=0;for(;m<h.length&&m<xi&&h[m]>o[u];)m++;m===h.length&&s[p].push(i.push(0)-1),h[m]=o[u]+r[u],l[u]=s[p][m],i[l[u]]++}let f=i.map(u=>new Int32Array(u));i.fill(0);for(let u=0;u<l.length;u++)l[u]>=0&&(f[l[u]][i[l[u]]++]=u);return e.map((u,p)=>({label:u,place:p,layer:t,rows:s[p].map(h=>Do(t,f[h]))})).filter(u=>u.rows.length)}function $n(t){let[e,n]=[0,0];for(let o of t.value)[e,n]=[Math.min(e,o),Math.max(n,o)];return{label:t.label,track:t,low:e,high:n}}var Uo=new WeakMap;function Ho(t,e,n){let o=Uo.get(e);if(o?.mask!==n){let r=new Int32Array(e.spans.length),a=0;for(let s=0;s<r.length;s++)n[e.spans[s]]&&(r[a++]=e.spans[s]);o={mask:n,row:a===r.length?e:Do(t,r.slice(0,a))},Uo.set(e,o)}return o.row}function tt(t){let[e,n]=[1/0,-1/0];for(let o of t)for(let{starts:r,ends:a}of"rows"in o?o.rows:[{starts:o.track.start,ends:o.track.end}])[e,n]=[Math.min(e,r[0]),Math.max(n,a[a.length-1])];return e<=n?[e,Math.max(n,e+1)]:[0,1]}function Wo({starts:t,ends:e,busy:n},o){let r=ee(e,o);return r===e.length||t[r]>=o?n[r]:n[r]+(n[r+1]-n[r])*(o-t[r])/(e[r]-t[r])}function zt({starts:t,ends:e},n){let o=ee(e,n),r=o<e.length?Math.max(t[o]-n,0):1/0,a=o>0?n-e[o-1]:1/0;return r<=a?[o,r]:[o-1,a]}var nt=W(!1),ki=["#77aadd","#ee8866","#44bb99","#eedd88","#ffaabb","#99ddff","#bbcc33","#c39bd3"],jo=["#97a3b4","#adb7c4"],Bo=["#c3d3e6","#d5cde4","#c5ddd6","#e3d8c4"],Si=["#3d4f66","#504766","#38574f","#5c523f"],Vt="#b99a6b",pt="#ee7733",xe=t=>ki[t]??jo[t%jo.length],qt=t=>(nt.peek()?Si:Bo)[t%Bo.length];function Gt(t){let e=0;for(let n=0;n<t.length;n++)e=e*31+t.charCodeAt(n)>>>0;return e}function G(){return nt.value?{text:"#e4e6ea",faint:"#9aa1ac",line:"#8884",grid:"#8882",accent:"#6cb0f5"}:{text:"#1d2330",faint:"#626b7a",line:"#8884",grid:"#8882",accent:"#2368b8"}}function Ko(t,e){let n=()=>{let[s,i,l]=(getComputedStyle(t).color.match(/[\d.]+/g)??[]).map(Number);l!==void 0&&(nt.value=s+i+l>384)},o=nt.subscribe(s=>e.toggleAttribute("data-dark",s)),r=new MutationObserver(n);for(let s of[document.body,document.documentElement])r.observe(s,{attributes:!0});let a=matchMedia("(prefers-color-scheme: dark)");return a.addEventListener("change",n),document.addEventListener("load",n,!0),n(),()=>{o(),r.disconnect(),a.removeEventListener("change",n),document.removeEventListener("load",n,!0)}}var be=22,On=38,ht=6,zo=3,Xt=t=>"rows"in t&&!!t.layer.pale&&t.rows.length>zo+1,dt=class{lanes=[];rows=[];height;constructor(e,n=()=>!1){let o=be;for(let r of e){let a=On,s;if("rows"in r){let i=r.layer.pale?17:22,l=Xt(r)&&n(r)?r.rows.slice(0,zo):r.rows;Xt(r)&&(s=r.rows.length-l.length),this.rows.push(...l.map((f,u)=>({lane:r,row:f,top:o+ht/2+u*i,height:i-1}))),a=l.length*i}this.lanes.push({lane:r,top:o,height:a+ht,hidden:s}),o+=a+ht}this.height=o}find({layer:e,span:n}){for(let o of this.rows){if(o.lane.layer!==e)continue;let r=ee(o.row.spans,n-1);if(o.row.spans[r]===n)return[o,r]}return null}},Ee=class{constructor(e,n){this.view=e;this.width=n;this.left=Math.round(Math.min(176,n*.26)),this.perUnit=(n-this.left)/(e[1]-e[0])}view;width;left;perUnit;x(e){return this.left+(e-this.view[0])*this.perUnit}time(e){return this.view[0]+(e-this.left)/this.perUnit}},Vo=20;function ke(t,e,n){let o=Math.min(Math.max(n,Vo),t[1]-t[0]),r=Math.max(t[0],Math.min(e,t[1]-o));return[r,r+o]}function bt(t,[e,n],o,r){let a=Math.max((n-e)*o,Vo);return ke(t,r-(r-e)*a/(n-e),a)}function Yt([t,e],n){return[t-(e-t)*n,e+(e-t)*n]}var qo=[["Drag","select a span"],["Shift + drag","pan"],["Wheel","zoom, after a click (Ctrl: always)"],["Double click, F","zoom to the event or span"],["W, S or +, \u2212","zoom"],["A, D","pan"],["0","show all"],["Arrows","move from event to event"],["Enter","select that event"],["M","select the span in sight"],["E, or a click on a name","unfold or fold nested ranges"],["Esc","clear the selection"]],gt=({layer:t,span:e})=>[t.start[e],t.start[e]+t.duration[e]];function Be(t,e,n){let[o,r]=Yt(e,n);return ke(t,o,r-o)}function En(t,{bounds:e,home:n,view:o,span:r,cursor:a}){let s=o[1]-o[0],i=a?a.layer.start[a.span]:NaN,l=i>=o[0]&&i<=o[1]?i:o[0]+s/2;return["w","+","="].includes(t)?bt(e,o,1/1.5,l):["s","-"].includes(t)?bt(e,o,1.5,l):t==="a"||t==="d"?ke(e,o[0]+(t==="a"?-s:s)/5,s):t==="f"?r?Be(e,r,.05):a?Be(e,gt(a),1):o:t==="0"?n:null}function Go(t,{stack:e,view:n,cursor:o}){let r={arrowleft:-1,arrowright:1}[t]??0,a={arrowup:-1,arrowdown:1}[t]??0;if(!r&&!a||!e.rows.length)return null;let s=o&&e.find(o),{lane:i,row:l}=s?e.rows[e.rows.indexOf(s[0])+a]??s[0]:e.rows[0],f=s&&r?s[1]+r:zt(l,s?s[0].row.starts[s[1]]:n[0])[0];return{layer:i.layer,span:l.spans[Math.max(0,Math.min(f,l.spans.length-1))]}}var Ci='11px system-ui, "Liberation Sans", sans-serif',Mi=6.2;function Jo(t,e,n){let[o,r]=[Math.round(e*devicePixelRatio),Math.round(n*devicePixelRatio)];(t.width!==o||t.height!==r)&&([t.width,t.height]=[o,r]);let a=t.getContext("2d");return a.setTransform(devicePixelRatio,0,0,devicePixelRatio,0,0),a.clearRect(0,0,e,n),a.font=Ci,a.textBaseline="middle",a}function Xo(t,e,n,o){t.save(),t.beginPath(),t.rect(e,be,n.scale.width,n.height),t.clip(),t.translate(0,-n.scroll),o(),t.restore()}function Zo(t,e){let{stack:n,scale:o,scroll:r,height:a}=e,s=Jo(t,o.width,a),i=l=>l.top+l.height>r+be&&l.top<r+a;Ai(s,e),Xo(s,0,e,()=>{for(let{lane:l,top:f,height:u,hidden:p}of n.lanes.filter(i)){s.fillStyle=G().grid,s.fillRect(0,f+u-1,o.width,1);let h=Math.min(Math.max(f,r+be)+13,f+u-11);if(s.fillStyle="rows"in l&&l.layer.pale?G().faint:G().text,s.fillText(Ti(s,l.label,o.left-8),0,h),p!==void 0&&(s.fillStyle=G().accent,s.fillText(p?`\u25B8 ${p} more levels`:"\u25BE fold",0,h+17,o.left-8)),"rows"in l)continue;s.fillStyle=G().faint;let m=Q(l.high,l.track.unit);s.fillText(`${o.left<130?"\u2264":"up to"} ${m}`,0,f+29,o.left-8)}}),Xo(s,o.left,e,()=>{for(let l of n.rows.filter(i)){let f=e.masks.get(l.lane.layer),u=f?Ho(l.lane.layer,l.row,f):l.row;u!==l.row&&Yo(s,o,l,l.row,.2),Yo(s,o,l,u,1)}for(let{lane:l,top:f}of n.lanes.filter(i))"track"in l&&$i(s,o,l,f);for(let l of e.outlined)Oi(s,e,l);for(let[l,f]of e.arrows)Ei(s,e,l,f)}),e.span&&Li(s,o,e.span,a)}function Ti(t,e,n){if(t.measureText(e).width<=n)return e;let o=e.replace(/\b(rank|pid|thread|stream|queue) (?=-?\d)/g,a=>a[0]).replaceAll(" \xB7 "," "),r=o;for(let a=Math.min(o.length>>1,24);a>0&&t.measureText(r).width>n;a--)r=`${o.slice(0,a-1)}\u2026${o.slice(-a)}`;return r}function Ai(t,{scale:e,height:n,tick:o}){let[r,a]=e.view,s=Math.max(100/e.perUnit,1),i=10**Math.floor(Math.log10(s)),l=i*([1,2,5].find(u=>i*u>=s)??10),f=Math.max(Math.abs(r),Math.abs(a));for(let u=Math.ceil(r/l);u*l<=a;u++){let p=Math.round(e.x(u*l));t.fillStyle=G().grid,t.fillRect(p,5,1,n);let h=o(u*l,l,f);t.fillStyle=G().faint,p+4+t.measureText(h).width<e.width&&t.fillText(h,p+4,be/2+1)}t.fillStyle=G().line,t.fillRect(0,be-1,e.width,1)}function Yo(t,e,{lane:n,top:o,height:r},a,s){let{layer:i}=n,{spans:l,starts:f,ends:u,busy:p}=a,h=i.pale||s<1?G().text:"#14181f",m=ee(u,e.view[0]);for(;m<l.length&&f[m]<=e.view[1];){let[d,y]=[e.x(f[m]),e.x(u[m])];if(y-d<1.5){let g=Math.floor(d),x=Math.max(ee(u,e.time(g+1),m),m+1),A=ee(p,(p[m]+p[x])/2,m+1,x)-1;t.globalAlpha=s*Math.min(1,.65+.35*(p[x]-p[m])*e.perUnit),t.fillStyle=i.colour(l[A]),t.fillRect(g,o,1,r),m=x;continue}let b=Math.max(d,e.left),_=Math.min(y,e.width)-b;if(t.globalAlpha=s*(.3+.7*(p[m+1]-p[m])/(u[m]-f[m])),t.fillStyle=i.colour(l[m]),t.fillRect(b,o,_>4?_-.6:_,r),_>32){t.globalAlpha=Math.max(s,.35),t.fillStyle=h;let g=i.count?.[l[m]]??1,x=g>1?`${O(g)} merged`:i.label(l[m]);t.fillText($e(x,Math.floor((_-6)/Mi)),b+3,o+r/2+.5,_-5)}m++}t.globalAlpha=1}function $i(t,e,{track:n,low:o,high:r},a){let{start:s,end:i,value:l}=n,f=new Float64Array(Math.ceil(e.width)).fill(-1/0),u=n.notes.length>0;for(let h=Math.max(ee(s,e.view[0])-1,0);h<s.length&&s[h]<=e.view[1];h++){let m=i[h]>s[h]&&!u?i[h]:s[h+1]??i[h],d=Math.min(Math.max(Math.ceil(e.x(m))-1,Math.floor(e.x(s[h]))),f.length-1);for(let y=Math.max(Math.floor(e.x(s[h])),e.left);y<=d;y++)f[y]=Math.max(f[y],l[h])}let p=h=>a+ht/2+On*(1-(h-o)/(r-o||1));t.fillStyle=G().accent,f.forEach((h,m)=>{if(h===-1/0)return;t.globalAlpha=.25,t.fillRect(m,p(h),1,p(0)-p(h)),t.globalAlpha=1;let d=p(Number.isFinite(f[m-1])?f[m-1]:h);t.fillRect(m,Math.min(p(h),d)-.5,1,Math.abs(p(h)-d)+1)})}function Ln({stack:t,scale:e},n){let o=t.find(n);if(!o)return null;let[{row:r,top:a,height:s},i]=o;return{left:e.x(r.starts[i]),right:e.x(r.ends[i]),top:a,height:s}}function Oi(t,e,n){let o=Ln(e,n);if(!o)return;let[r,a]=[Math.max(o.left,-9),Math.min(o.right,e.scale.width+9)];a<r||(t.strokeStyle=G().text,t.lineWidth=1.5,t.strokeRect(r,o.top,Math.max(a-r,1),o.height))}function Ei(t,e,n,o){let[r,a]=[Ln(e,n),Ln(e,o)];if(!r||!a)return;let s=p=>Math.max(-1e5,Math.min(p,1e5)),[i,l,f,u]=[s(r.left),r.top+r.height/2,s(a.left),a.top+a.height/2];t.strokeStyle=t.fillStyle=G().text,t.lineWidth=1.2,t.beginPath(),t.moveTo(i,l),t.bezierCurveTo(i+24,l,f-36,u,f-5,u),t.stroke(),t.fill(new Path2D(`M${f} ${u}l-7 -4v8z`))}function Li(t,e,[n,o],r){let[a,s]=[Math.max(e.x(n),e.left),Math.min(e.x(o),e.width)];if(!(s<a)){t.fillStyle=G().accent,t.globalAlpha=.12,t.fillRect(a,0,s-a,r),t.globalAlpha=1;for(let i of[e.x(n),e.x(o)])i>=e.left&&t.fillRect(i-.5,0,1,r)}}function Qo(t,e,n){let o=new Ee(e,n),r=new Float64Array(Math.max(Math.floor(n),0));for(let{lane:a,row:s}of t.rows){if(a.layer.pale)continue;let i=0;for(let l=o.left;l<r.length;l++){let f=Wo(s,o.time(l+1));r[l]=Math.max(r[l],(f-i)*o.perUnit),i=f}}return r}function er(t,e,n,o){let r=t.clientHeight,a=Jo(t,e.width,r);a.fillStyle=G().faint,a.fillText("whole trace",0,r/2),a.globalAlpha=.5,a.beginPath(),n.forEach((l,f)=>{l>0&&a.rect(f,r-2,1,-1-l*(r-6))}),a.fill();let[s,i]=[e.x(o[0]),Math.max((o[1]-o[0])*e.perUnit,3)];a.fillStyle=a.strokeStyle=G().accent,a.globalAlpha=.1,a.fillRect(s,0,i,r),a.globalAlpha=.8,a.strokeRect(s+.5,.5,i-1,r-1),a.globalAlpha=1}function Jt({lanes:t,extent:e,span:n,chosen:o,tick:r=ye,...a}){let s=ie(null),i=ie(null),l=ie(null),f=ie(null),[u,p]=Oe(s),h=$(()=>new dt(t).height>a.tallest,[t,a.tallest]),[m,d]=I(new Map),y=$(()=>new dt(t,w=>m.get(w)??h),[t,m,h]),b=w=>{let M=!w.some(N=>Xt(N)&&(m.get(N)??h));d(new Map([...m,...w.map(N=>[N,M])]))},_=$(()=>Yt(tt(t),.01),[t]),g=$(()=>Qo(y,_,u),[y,_,u]),x=Be(_,e,.01),[A,v]=I(null),[E,F]=I(0),[R,L]=I(null),[U,X]=I(null),[B,J]=I(null),D=A??x,ce=D[1]-D[0],k=new Ee(D,u),H={stack:y,bounds:_,home:x,view:D,span:n,cursor:B??o};G(),Ne(()=>{if(!u||!i.current||!l.current)return;let w=[o,B,U?.mark].filter(N=>!!N),M=w.flatMap(N=>a.arrows?.(N)??[]);Zo(i.current,{stack:y,scale:k,scroll:E,height:p,masks:a.masks,span:R??n,outlined:w,arrows:M,tick:r}),er(l.current,new Ee(_,u),g,D)});let Se=(w,M)=>{let[N,re]=gt(w);M&&(re-N)*k.perUnit<2?v(Be(_,[N,re],12)):(re<D[0]||N>D[1])&&v(ke(_,N-ce/2,ce));let Ce=y.find(w)?.[0];Ce&&s.current&&(s.current.scrollTop=Math.min(Math.max(E,Ce.top+Ce.height+4-p),Ce.top-be-4))};qe(()=>{n&&(n[1]<D[0]||n[0]>D[1])&&v(Be(_,n,.05))},[n]),qe(()=>{let w=[B,U?.mark].some(M=>M?.span===o?.span&&M?.layer===o?.layer);o&&!w&&Se(o,!0)},[o?.layer,o?.span]);let ot=w=>M=>w>be&&w+E>=M.top&&w+E<=M.top+M.height,rn=({offsetX:w,offsetY:M})=>{let[N,re]=[y.lanes.find(ot(M))?.lane,y.rows.find(ot(M))],Ce={x:w,y:M+(s.current?.offsetTop??0),mark:null};if(N&&w<k.left)return{...Ce,lines:[N.label]};if(N&&"track"in N){let{start:ln,value:Kr,unit:zr,notes:Vr}=N.track,_t=ee(ln,k.time(w))-1;return _t<0?null:{...Ce,lines:[N.label,`${Q(Kr[_t],zr)} at ${r(ln[_t],ce/1e3,ln[_t])}`,...Vr]}}if(!re)return null;let[jr,Br]=zt(re.row,k.time(w)),sn={layer:re.lane.layer,span:re.row.spans[jr]};return Br*k.perUnit>3?null:{...Ce,mark:sn,lines:sn.layer.describe(sn.span)}},Ir=w=>{if(w.button>1)return;if(w.offsetX<k.left)return b(y.lanes.filter(ot(w.offsetY)).map(({lane:N})=>N));i.current?.setPointerCapture(w.pointerId);let M=w.shiftKey||w.button===1||w.pointerType==="touch";f.current={x:w.offsetX,view:D,pans:M,moved:!1}},In=(w,M)=>{let N=[M,Math.max(k.left,Math.min(w,u))].map(re=>Math.round(k.time(re)));return[Math.min(...N),Math.max(...N)]},Ur=w=>{let M=f.current;if(M&&(M.moved||=Math.abs(w.offsetX-M.x)>3),!M?.moved)return X(rn(w));X(null),M.pans?v(ke(_,M.view[0]+(M.x-w.offsetX)/k.perUnit,ce)):L(In(w.offsetX,M.x))},Un=()=>{f.current=null,L(null)},Dr=w=>{let M=f.current;Un(),J(null),M&&!M.moved?a.onChoose(rn(w)?.mark??null):M&&!M.pans&&a.onSpan(In(w.offsetX,M.x))},Hr=w=>{if(w.offsetX<k.left)return;let M=w.deltaMode?30:1,N=w.shiftKey?w.deltaX||w.deltaY:Math.abs(w.deltaX)>Math.abs(w.deltaY)?w.deltaX:0;if(N)v(ke(_,D[0]+N*M/k.perUnit,ce));else if(w.ctrlKey||w.metaKey||s.current?.matches(":focus")){let re=Math.max(-1,Math.min(w.deltaY*M/(w.ctrlKey?50:100),1));v(bt(_,D,1.4**re,k.time(w.offsetX)))}else return;X(null),w.preventDefault()},Wr=w=>{if(w.ctrlKey||w.metaKey||w.altKey)return;let M=w.key.toLowerCase(),[N,re]=[En(M,H),Go(M,H)];if(N)v(N);else if(re)J(re),Se(re,!1);else if(M==="enter"&&B&&!w.shiftKey)a.onChoose(B);else if(M==="e")b(t);else if(M==="m")a.onSpan([Math.round(D[0]),Math.round(D[1])]);else return;X(null),w.preventDefault(),w.stopPropagation()},Dn=w=>{w.type==="pointerdown"&&l.current?.setPointerCapture(w.pointerId),w.buttons&&v(ke(_,new Ee(_,u).time(w.offsetX)-ce/2,ce))},Hn=B&&y.find(B)?.[0],Wn=B&&Hn&&{x:Math.max(k.left,Math.min(k.x(gt(B)[0]),u)),y:Hn.top+8-E+(s.current?.offsetTop??0),lines:B.layer.describe(B.span)},an=(w,M,N)=>c("button",{type:"button","aria-label":M,title:M,onClick:()=>v(En(w,H)),children:N});return c("div",{class:"timeline",children:[c("div",{class:"tools",children:[c("small",{class:"window",children:R?`${S(R[1]-R[0])} selected`:`${r(D[0],ce/100,D[1])} to ${r(D[1],ce/100,D[1])}`}),c("span",{class:"buttons",children:[an("+","Zoom in","+"),an("-","Zoom out","\u2212"),an("0","Show all","All"),c(Ut,{label:"Keys",children:c(he,{facts:qo})})]})]}),c("canvas",{class:"minimap",ref:l,style:{width:`${u}px`},onPointerDown:Dn,onPointerMove:Dn}),c("div",{class:"lanes",role:"application","aria-label":a.label,tabIndex:0,ref:s,style:{height:`${Math.min(y.height,a.tallest)+1}px`,maxHeight:`${y.height+1}px`},onScroll:w=>F(w.currentTarget.scrollTop),onKeyDown:Wr,onBlur:()=>J(null),children:c("div",{style:{height:`${y.height}px`},children:c("canvas",{ref:i,style:{height:`${p}px`},onPointerDown:Ir,onPointerMove:Ur,onPointerUp:Dr,onPointerCancel:Un,onPointerLeave:()=>X(null),onDblClick:w=>{let M=rn(w)?.mark;v(M?Be(_,gt(M),.3):x)},onWheel:Hr})})}),c(Bt,{tip:U??Wn??null,width:u}),c("div",{class:"spoken","aria-live":"polite",children:Wn?.lines.join(". ")})]})}var tr=xe(0),nr=xe(3);function Pi(t,e){let{traces:n,name:o,cause:r,configDiffers:a}=t,s=Float64Array.from(o,(b,_)=>Math.max(...n.map(({duration:g})=>g[_]))),i=s.filter(b=>b>0),l=i.length?i.reduce((b,_)=>b+_,0)/i.length:1e3,f=new Float64Array(o.length);for(let b=0;b<o.length;b++)s[b]<=0&&(s[b]=l),b&&(f[b]=f[b-1]+s[b-1]);let u=b=>t.labels[o[b]],p=b=>[u(b),...n.map(({id:_,duration:g},x)=>`${e[x]}: ${_[b]<0?"missing":`${S(te(g[b]))}, id ${_[b]}`}`),...r[b]<0?[]:[`cause: ${t.causes[r[b]]}`],...a[b]?["launched differently"]:[]],h=b=>n.some(({id:_})=>_[b]<0),m=b=>h(b)?pt:a[b]?nr:tr,d=n.flatMap(({id:b,duration:_},g)=>{let x={start:f,duration:s.map((A,v)=>_[v]<0?A:_[v]),label:u,describe:p,colour:m};return et(x,[e[g]],A=>b[A]<0?-1:0)}),y={start:f,duration:s,describe:p,colour:m,label:b=>t.causes[r[b]]??""};return d.push(...et(y,["not in every trace"],b=>h(b)?0:-1)),{lanes:d,start:f,widths:s,extent:tt(d)}}function or({link:t,aligned:e,labels:n,selection:o}){let{lanes:r,start:a,widths:s,extent:i}=t.once("lanes",()=>Pi(e,n)),[l,f,u]=[o.name.value?.name,o.cause.value,o.stretch.value],p=$(()=>{if(!l&&!f)return null;let[d,y]=[e.names.indexOf(l??""),e.causes.indexOf(f??"")];return Uint8Array.from(e.name,(b,_)=>+((!l||b===d)&&(!f||y>=0&&e.cause[_]===y)))},[e,l,f]),h=(d,y)=>{o.stretch.value=y<d?null:{first:d,last:y,span:[a[d],a[y]+s[y]],count:a.length}},m=[[tr,"in every trace"],[pt,"missing from some"],[nr,"launched differently"]];return c(T,{children:[c(Jt,{label:"Aligned dispatches",lanes:r,extent:i,masks:new Map(r.map(({layer:d})=>[d,p])),span:u?.span??null,chosen:null,tallest:300,onSpan:([d,y])=>h(Math.max(ee(a,d)-1,0),ee(a,y)-1),onChoose:d=>h(d?.span??0,d?.span??-1)}),c("div",{class:"tools faint",children:[m.map(([d,y])=>c("span",{children:[c("i",{class:"swatch",style:{background:d}}),y]},y)),c("span",{children:["Dispatches lie end to end, without the gaps between them.",e.of>a.length&&` Of ${O(e.of)}, only the unmatched and their neighbours are drawn.`]})]})]})}var Zt=class{name=W(null);cause=W(null);stretch=W(null);clear(){se(()=>{this.name.value=this.cause.value=this.stretch.value=null})}};function Ri(t){let e=new Zt;return le(()=>{let n=e.stretch.value,o={name:e.name.value?.name,cause:e.cause.value};t.select(o,()=>n&&new Uint8Array(n.count).fill(1,n.first,n.last+1))}),e}function Ni({steps:t,about:e,selection:n}){let o=Math.max(...t.flatMap(({before:l,after:f})=>[l,f]),1),r=$(()=>z(t.length),[t.length]),a=(l,f,u)=>t[l].whole?c("b",{children:u(f)}):Qe(f,u),s=[{title:`From ${e.labels[0]} to ${e.labels[t[0].to]}`,width:300,narrow:170,text:!0,cell:l=>t[l].whole?c("b",{children:t[l].label}):t[l].label},{title:"Dispatches",width:92,cell:l=>!!t[l].count&&a(l,t[l].count,O)},{title:"Kernel time",width:92,cell:l=>a(l,t[l].total_ns,S)},{title:"",width:140,grows:1,cell:l=>{let{before:f,after:u,whole:p}=t[l],h={left:`${99*Math.min(f,u)/o}%`,width:`${99*Math.abs(u-f)/o}%`};return c("span",{class:`scale ${p?"faint":u>f?"worse":"better"}`,children:c("i",{class:"step",style:h})})}}],{cause:i}=n;return c(K,{label:s[0].title,rows:r,columns:s,most:14,chosen:l=>!!i.value&&t[l].cause===i.value,onChoose:l=>{i.value=t[l].cause===i.value?null:t[l].cause}})}function rr(t){return{...q("Kernel",e=>t[e].label,190,1),cell:e=>c(pe,{label:t[e].label,full:t[e].name})}}function Fi({about:{differences:t,labels:e},selection:{name:n,cause:o}}){let r=$(()=>z(t.length),[t]),a=u=>!!(n.value||o.value)&&(n.value?.name??t[u].name)===t[u].name&&(o.value??t[u].cause)===t[u].cause,s=n.value&&o.value?r.filter(a):[],i=new Set(Array.from(s,u=>`In ${e[t[u].trace]}: ${t[u].evidence}`)),l=[rr(t),q("In",u=>e[t[u].trace],60),C("Count",u=>t[u].count,O),C("Time",u=>t[u].total_ns,S),q("Cause",u=>t[u].cause,130),q("Evidence",u=>t[u].evidence??"",200,2)];return c(T,{children:[c(K,{label:"Differences",rows:r,columns:l,sort:{title:"Count",descending:!0},chosen:a,onChoose:u=>{let p=s.includes(u);se(()=>{n.value=p?null:t[u],o.value=p?null:t[u].cause})}}),[...i].map(u=>c("p",{class:"prose",children:u},u))]})}function Ii({about:{kernels:t,labels:e},selection:{name:n}}){let o=$(()=>z(t.length),[t]),r=i=>Math.min(88+7*i.length,190),a=[rr(t),...e.map((i,l)=>C(`Calls in ${i}`,f=>t[f][`calls_${l}`],O,r(i))),...e.map((i,l)=>C(`Time in ${i}`,f=>t[f][`total_ns_${l}`],S,r(i)))],s=i=>t[i].name===n.value?.name;return c(K,{label:"Kernels",rows:o,columns:a,chosen:s,onChoose:i=>{n.value=s(i)?null:t[i]}})}function Ui({link:t,about:e,selection:n}){if(!e.aligned)return c("p",{class:"empty",children:"There are no single dispatches to align."});let o=t.watch("aligned");return o.value?c(or,{link:t,aligned:o.value,labels:e.labels,selection:n}):c(oe,{state:o})}function ir({link:t,about:e,part:n}){let o=t.once("selection",()=>Ri(t)),{name:r,cause:a,stretch:s}=o,i={about:e,selection:o},l=p=>!n||n===p,f=e.labels.map((p,h)=>e.bridge.filter(m=>m.to===h)).filter(p=>p.length),u=[["Kernels",c(Ii,{...i},"kernels")]];return e.differences.length&&u.unshift(["Not in every trace",c(Fi,{...i},"differences")]),c("div",{onKeyDown:p=>p.key==="Escape"&&o.clear(),children:[c("p",{class:"faint",children:e.sources.join(" \xB7 ")}),c(we,{warnings:e.warnings}),l("overview")&&e.paragraphs.map(p=>c("p",{class:"prose",children:p.join(" ")},p)),l("bridge")&&f.length>0&&c(De,{title:"Bridge",children:f.map(p=>c(Ni,{steps:p,...i},p[0].to))}),(n?n==="lanes":e.aligned)&&c(De,{title:"Aligned",children:c(Ui,{link:t,...i})}),l("differences")&&c(Dt,{tabs:u}),c("div",{class:"tools",children:[r.value&&c(ve,{text:r.value.label,onClear:()=>{r.value=null}}),a.value&&c(ve,{text:`cause ${a.value}`,onClear:()=>{a.value=null}}),s.value&&c(ve,{text:ne(s.value.last-s.value.first+1,"dispatch","dispatches"),onClear:()=>{s.value=null}})]}),r.value&&l("differences")&&c(Je,{text:r.value.name}),!n&&c(Kt,{about:e})]})}var ar=`/* The theme's colours, and text. */
:host {
  all: initial;
  display: block;
  color-scheme: light;
  --text: #1d2330;
  --faint: #626b7a;
  --accent: #2368b8;
  --bar: #5b97d6;
  --paper: #fff;
  --worse: #c4501b;
  --better: #1d6fb8;
  --line: #8884;
  --wash: #8881;
  --chosen: #4c8fd92b;
  --mono: ui-monospace, "SF Mono", Menlo, Consolas, "Liberation Mono", monospace;
}
:host([data-dark]) {
  color-scheme: dark;
  --text: #e4e6ea;
  --faint: #9aa1ac;
  --accent: #6cb0f5;
  --paper: #1b1d21;
  --worse: #f59a63;
  --better: #6cb0f5;
  --wash: #8882;
}
* {
  box-sizing: border-box;
  scrollbar-width: thin;
}
.view {
  color: var(--text);
  font:
    13px / 1.45 system-ui,
    -apple-system,
    "Segoe UI",
    "Liberation Sans",
    sans-serif;
  font-variant-numeric: tabular-nums;
  /* The view takes its width from the cell, and never widens it. */
  container-type: inline-size;
  padding: 2px 2px 8px;
}
p,
dl,
dd,
ol,
h3 {
  margin: 0;
  padding: 0;
}
p {
  margin: 4px 0;
  overflow-wrap: anywhere;
}
h3 {
  font-size: inherit;
  font-weight: 600;
  margin: 8px 0 4px;
}
b {
  font-weight: 600;
}
small,
.faint {
  color: var(--faint);
  font-size: 12px;
  font-weight: 400;
}
code,
.name,
.code {
  font: 12px var(--mono);
}
.code {
  white-space: pre;
  tab-size: 4;
}
.prose {
  max-width: 100ch;
}
.worse {
  color: var(--worse);
  font-weight: 600;
}
.better {
  color: var(--better);
  font-weight: 600;
}
.empty {
  color: var(--faint);
  padding: 10px 8px;
}
.warning {
  padding: 4px 10px;
  border-left: 3px solid #e09a1a;
  background: #e09a1a22;
}
:focus-visible {
  outline: 2px solid var(--accent);
  outline-offset: -1px;
}
`;var sr=`/* Buttons, fields, menus, sections and tabs. */
button,
input,
select {
  font: inherit;
  color: inherit;
  accent-color: var(--accent);
}
button,
select,
input[type="search"],
.menu > summary {
  height: 26px;
  padding: 0 8px;
  border: 1px solid var(--line);
  border-radius: 5px;
  background: none;
  line-height: 24px;
}
button,
summary,
label {
  cursor: pointer;
}
button:hover,
.menu > summary:hover {
  background: var(--wash);
}
button:disabled {
  opacity: 0.4;
  cursor: default;
}
button[aria-pressed="true"] {
  background: var(--chosen);
  border-color: var(--accent);
}
option {
  background: var(--paper);
}
select {
  max-width: min(340px, 75cqw);
}
input[type="checkbox"] {
  margin: 0 2px 0 0;
  vertical-align: -2px;
}
input[aria-invalid="true"] {
  border-color: var(--worse);
}
label {
  white-space: nowrap;
}
.tools {
  display: flex;
  flex-wrap: wrap;
  align-items: center;
  gap: 6px 12px;
  margin: 8px 0;
}
.tools .end {
  margin-left: auto;
}
.search,
.buttons {
  display: inline-flex;
  align-items: center;
  gap: 4px;
}
.search input {
  max-width: 70cqw;
  width: 190px;
}
.chip {
  display: inline-flex;
  gap: 6px;
  max-width: min(380px, 100%);
  border-color: transparent;
  border-radius: 13px;
  padding: 0 10px;
  background: var(--chosen);
}
.chip span {
  overflow: hidden;
  text-overflow: ellipsis;
  white-space: nowrap;
}
.menu {
  position: relative;
}
.menu > summary {
  list-style: none;
}
.menu > div,
.tooltip {
  position: absolute;
  z-index: 5;
  padding: 6px 10px;
  border: 1px solid var(--line);
  border-radius: 6px;
  background: var(--paper);
  box-shadow: 0 4px 14px #0003;
}
.menu > div {
  right: 0;
  display: grid;
  gap: 3px;
  width: max-content;
  max-width: 90cqw;
  max-height: 300px;
  overflow: auto;
  margin-top: 3px;
  outline: 0;
}
.tooltip {
  max-width: min(420px, 60%);
  pointer-events: none;
  font-size: 12px;
  overflow-wrap: anywhere;
}
.section {
  margin-top: 12px;
}
.section > summary {
  font-weight: 600;
  margin-bottom: 4px;
  width: fit-content;
}
.section > summary::marker {
  color: var(--faint);
  font-size: 10px;
}
.tabs {
  display: flex;
  flex-wrap: wrap;
  margin-top: 12px;
  border-bottom: 1px solid var(--line);
}
.tabs button {
  height: 30px;
  padding: 0 12px;
  border: 0;
  border-radius: 0;
  color: var(--faint);
  font-weight: 600;
}
.tabs [aria-selected="true"] {
  color: var(--text);
  box-shadow: inset 0 -2px var(--accent);
}
@container (max-width: 560px) {
  .tabs button {
    padding: 0 7px;
  }
}
`;var lr=`/* What is drawn within cells, and the flame. */
.swatch {
  display: inline-block;
  width: 9px;
  height: 9px;
  margin-right: 7px;
  border-radius: 2px;
}
.share {
  display: flex;
  align-items: center;
  justify-content: end;
  gap: 8px;
}
.bar {
  width: 64px;
  height: 7px;
  flex: none;
  border-radius: 2px;
  background: var(--wash);
  overflow: hidden;
}
.bar i {
  display: block;
  height: 100%;
  background: var(--bar);
}
.narrow .bar {
  display: none;
}
.strip {
  display: flex;
  height: 12px;
  margin-top: 7px;
}
.histogram {
  width: 100%;
  height: 16px;
  vertical-align: middle;
  fill: var(--bar);
  border-bottom: 1px solid var(--line);
}
.scale {
  position: relative;
  display: block;
  height: 26px;
}
.scale i {
  position: absolute;
  background: currentColor;
}
.scale .zero {
  top: 0;
  bottom: 0;
  width: 1px;
  background: var(--line);
}
.scale .interval {
  top: 12px;
  height: 2px;
  opacity: 0.7;
}
.scale .point {
  top: 9px;
  width: 8px;
  height: 8px;
  margin-left: -4px;
  border-radius: 50%;
}
.scale .step {
  top: 6px;
  height: 14px;
  min-width: 2px;
  border-radius: 2px;
}
.flame {
  position: relative;
  overflow: hidden auto;
  max-height: 400px;
}
.flame button {
  position: absolute;
  height: 21px;
  padding: 0;
  border: 0;
  border-radius: 2px;
  box-shadow: inset -1px 0 var(--paper);
  overflow: hidden;
  font-size: 12px;
  line-height: 21px;
  text-align: left;
  text-indent: 4px;
  text-overflow: ellipsis;
  white-space: nowrap;
}
.flame button:hover {
  filter: brightness(1.08);
}
.flame .kernel {
  color: #14181f;
}
`;var cr=`/* Headline figures, lists of facts, and findings. */
.tiles {
  display: flex;
  flex-wrap: wrap;
  gap: 6px 44px;
  margin: 6px 0 10px;
}
.tiles dt {
  color: var(--faint);
  font-size: 12px;
}
.tiles b {
  display: block;
  font-size: 19px;
  line-height: 1.25;
}
.facts > div {
  display: grid;
  grid-template-columns: minmax(90px, 150px) 1fr;
  gap: 12px;
  padding: 1px 0;
}
.facts dt {
  color: var(--faint);
}
.facts dt,
.facts dd {
  overflow-wrap: anywhere;
  min-width: 0;
}
.finding {
  padding: 4px 10px;
  margin: 4px 0;
  border-left: 3px solid var(--bar);
  background: var(--wash);
  overflow-wrap: anywhere;
}
.finding .tools {
  margin: 2px 0;
}
.finding .tools small {
  flex: 1 1 280px;
}
.finding summary {
  display: flex;
  justify-content: space-between;
  gap: 4px 16px;
}
.finding summary small {
  white-space: nowrap;
}
.finding summary small::after {
  content: " \u25B8";
}
.finding[open] summary small::after {
  content: " \u25BE";
}
@container (max-width: 560px) {
  .tiles {
    display: grid;
    grid-template-columns: repeat(auto-fill, minmax(150px, 1fr));
    gap: 4px 12px;
  }
  .prose .facts > div {
    grid-template-columns: 90px 1fr;
  }
  .finding summary {
    flex-direction: column;
  }
}
`;var ur=`/* Tables, and the panel of an opened row. */
.table {
  overflow: auto;
  position: relative;
  border-bottom: 1px solid var(--line);
}
.table [role="row"] {
  display: grid;
  grid-template-columns: var(--columns);
  height: 26px;
  min-width: var(--least);
  line-height: 26px;
}
.table .head {
  position: sticky;
  top: 0;
  z-index: 1;
  background: var(--paper);
  box-shadow: inset 0 -1px var(--line);
  color: var(--faint);
  font-size: 12px;
}
.table .head button {
  max-width: 100%;
  padding: 0;
  border: 0;
  background: none;
  overflow: hidden;
  text-overflow: ellipsis;
  vertical-align: top;
}
.table .head button:hover,
.table [aria-sort] {
  color: var(--text);
}
.table [aria-sort="descending"] button::after {
  content: " \u2193";
}
.table [aria-sort="ascending"] button::after {
  content: " \u2191";
}
.table .body {
  position: relative;
  min-width: var(--least);
  overflow: clip;
}
.table .body > div {
  position: absolute;
  width: 100%;
}
.table [role="row"] > div {
  padding: 0 8px;
  overflow: hidden;
  text-align: right;
  text-overflow: ellipsis;
  white-space: nowrap;
}
.table [role="row"] > .text {
  text-align: left;
}
.choosable .body > div {
  cursor: pointer;
}
.table .body > div:hover {
  background: var(--wash);
}
.table .body > div[aria-selected="true"] {
  background: var(--chosen);
}
.table:focus-visible {
  outline: 0;
}
.table:focus-visible .active {
  outline: 2px solid var(--accent);
  outline-offset: -2px;
}
.details {
  margin-top: 8px;
  padding: 8px 12px 12px;
  border: 1px solid var(--line);
  border-radius: 6px;
}
.details .histogram {
  height: 56px;
}
.ends {
  display: flex;
  justify-content: space-between;
}
.panes {
  display: grid;
  grid-template-columns: repeat(auto-fit, minmax(min(280px, 100%), 1fr));
  gap: 0 28px;
}
.scrolls {
  max-height: 170px;
  overflow: auto;
}
.copyable {
  display: flex;
  align-items: start;
  justify-content: space-between;
  gap: 12px;
}
.copyable code {
  max-height: 62px;
  padding-top: 5px;
  overflow: auto;
  overflow-wrap: anywhere;
}
.copyable button {
  flex: none;
}
`;var fr=`/* The timeline and the charts. */
.timeline,
.chart {
  position: relative;
}
.paper {
  overflow-x: auto;
  margin-top: 6px;
}
.timeline canvas {
  display: block;
  width: 100%;
}
.timeline .minimap {
  height: 22px;
  cursor: ew-resize;
  touch-action: none;
}
.timeline .tools {
  margin: -28px 0 4px 90px;
  justify-content: end;
  pointer-events: none;
}
.timeline .tools > * {
  pointer-events: auto;
}
.lanes {
  overflow: hidden auto;
  resize: vertical;
  border-bottom: 1px solid var(--line);
}
.lanes canvas {
  position: sticky;
  top: 0;
  touch-action: pan-y;
  cursor: crosshair;
}
.spoken {
  position: absolute;
  width: 1px;
  height: 1px;
  overflow: hidden;
  clip-path: inset(50%);
}
@container (max-width: 560px) {
  .timeline .window {
    display: none;
  }
}
`;var mr=[ar,sr,cr,lr,ur,fr].join("");var Qt=class t{constructor(e,n,o){this.link=e;this.about=n;this.work=o;o.copy.forEach((r,a)=>{r&&this.isCopy.add(o.dimensions.name.of[a])}),le(()=>{let[r,a]=[this.dispatch.value,this.selected.value];e.select({},()=>r===null?a:new Uint8Array(o.group.length).fill(1,r,r+1))})}link;about;work;search=W(Pt);hideRuntime=W(!1);picks=W({});span=W(null);subset=W(null);dispatch=W(null);groupBy=W("name");selected=fe(()=>this.isFiltered()?this.rowsOf(this.groupMask()):null);within=fe(()=>{let[e,n]=[this.span.value,this.subset.value];if(!e&&!n)return null;let{duration:o,dispatches:r}=this.work,a=new Uint8Array(o.length);if(e&&r){let[{start:s},i,l]=[r,...e];for(let f=0;f<s.length&&s[f]<l;f++)s[f]+o[f]>i&&(a[f]=1)}else a.fill(1);if(n)for(let s=0;s<a.length;s++)a[s]&&!n.has(s)&&(a[s]=0);return a});sums=fe(()=>{let e=this.within.value;return e?new mt(this.work,e):this.link.once("all sums",()=>new mt(this.work,null))});isCopy=new Set;static of(e,n){return e.once("store",async()=>new t(e,n,await e.section("work")))}isFiltered(){return[this.search.value.text,this.hideRuntime.value,this.span.value,this.subset.value].some(Boolean)||Object.keys(this.picks.value).length>0}clear(){se(()=>{this.search.value={...this.search.value,text:""},this.picks.value={},this.span.value=this.subset.value=this.dispatch.value=null})}pick(e,n){let{[e]:o,...r}=this.picks.value;se(()=>{this.picks.value=n===null||n<0||n===o?r:{...r,[e]:n},this.dispatch.value=null})}pickedRank(){return this.work.dimensions.rank?.numbers?.[this.picks.value.rank]}pickRank(e){this.pick("rank",this.work.dimensions.rank?.numbers?.indexOf(e)??null)}groupMask(e,n=!0){let{dimensions:o,copy:r,runtime:a}=this.work,{labels:s,full:i,of:l}=o.name,f=this.search.value.text?Te(this.search.value):null,u=f&&s.map((m,d)=>f(m)||f(i?.[d]??"")),p=Object.entries(this.picks.value).filter(([m])=>m!==e),h=this.hideRuntime.value;return new Uint8Array(r.length).map((m,d)=>{let y=h&&a[d]||!n&&r[d]||u&&!u[l[d]];return Number(!y&&p.every(([b,_])=>o[b].of[d]===_))})}rowsOf(e){let{group:n}=this.work,o=this.within.value?.slice()??new Uint8Array(n.length).fill(1);if(e.includes(0))for(let r=0;r<o.length;r++)o[r]&=e[n[r]];return o}totals(e,n){return this.link.once(`totals ${e} ${n}`,()=>fe(()=>new Ft(this.sums.value,this.work.dimensions[e],this.groupMask(e,n)))).value}placeOf(e,n){return this.work.dimensions[e].of[this.work.group[n]]}labelOf(e,n){return this.work.dimensions[e].labels[this.placeOf(e,n)]}colour(e){return this.isCopy.has(e)?Vt:xe(e)}counters(){return this.about.sections.includes("counters")?this.link.watch("counters").value:void 0}};function en(t,e,n){let o=["x","y","z"].map(r=>t[`${e}_${r}`][n]);if(o.includes(-1))return O(te(t[e==="grid"?"blocks":"threads_per_block"][n]));for(;o.length>1&&o.at(-1)===1;)o.pop();return o.join(" \xD7 ")}function tn(t,e){let n=s=>te(t[s][e]),o=t.limiter[e],r=o&&o!=="none"?` (${o.replace("_"," ")})`:"";return[["Grid",en(t,"grid",e)],["Block",en(t,"block",e)],["Registers",O(n("registers"))],["Shared memory",ue(n("shared_bytes"))],["Scratch",ue(n("scratch_bytes")||NaN)],["Occupancy limit",Q(n("occupancy"),"%")+r],["Size",ue(n("bytes"))]].filter(([,s])=>s!=="\u2013")}var Pn=new WeakMap;function Rn(t,e){if(t)return Pn.has(t)||Pn.set(t,new Map(Array.from(t.place,(n,o)=>[n,t.value[o]]))),Pn.get(t)?.get(e)}function pr(t,e){let n=t?ee(t.place,e-1):0;return t?.place[n]===e?t.value[n]:void 0}function nn(t,e){let n=t.counters();if(!n)return[];let{place:o,verdict:r}=n.verdicts,a=new Map(Array.from(o,(i,l)=>[i,r[l]])),s=n.fields.filter(i=>i.byName&&(!e||e(i.name,!!i.main))).map(({name:i,title:l=i,unit:f,meaning:u,byName:p})=>({...C(l,h=>Rn(p,h),h=>Q(h,f),Math.max(l.length*6.6+34,88)),hint:`${i}: ${u}. Over all dispatches of the kernel, whatever is selected.`}));return a.size?[q("Verdict",i=>a.get(i)??"\u2013",120),...s]:s}function hr({store:t,totals:e,label:n}){let{dimension:o}=e,{dispatches:r,blocks:a,dimensions:s}=t.work,i=o===s.name,l=$(()=>e.rows(n),[e,n]),f=t.dispatch.value,u=f!==null&&l.includes(f)?f:null,[p,h]=e.middleAndTail(n),[m,d]=[e.least[n],e.most[n]],y=m===d?{each:m}:{min:m,median:p,p95:h,max:d};return c("section",{class:"details","aria-label":"Details",children:[c(Je,{text:o.full?.[n]??o.labels[n]}),c("div",{class:"panes",children:[(r||a)&&e.total[n]>=0&&c("div",{children:[c("h3",{children:"Durations"}),c(Wt,{counts:e.histogram(n,r?41:15),label:"Durations, on a logarithmic scale"}),c("small",{class:"ends",children:e.extent(n).map(b=>c("span",{children:S(b)},b))}),c("p",{children:Object.entries(y).filter(([,b])=>b>=0).map(([b,_])=>`${b} ${S(_)}`).join(" \xB7 ")})]}),(i||u!==null)&&c(zi,{store:t,rows:u===null?l:Int32Array.of(u)}),(i||u!==null)&&c(Vi,{store:t,name:n,dispatch:u})]}),r&&c(T,{children:[c("h3",{children:ne(l.length,"dispatch","dispatches")}),c(K,{label:"Dispatches",rows:l,most:6,columns:qi(t,i),chosen:b=>b===u,reveal:u??void 0,onChoose:b=>{t.dispatch.value=b===u?null:b}})]})]})}function zi({store:t,rows:e}){let{dispatches:n}=t.work,o=$(()=>{let i=new Int32Array(n?.launches.limiter.length??0);if(n)for(let l of e)i[n.launch[l]]++;return i},[n,e]);if(!n)return null;let r=o.reduce((i,l,f)=>l>o[i]?f:i,0),a=o.filter(i=>i>0).length-1,s=tn(n.launches,r);return s.length?c("div",{children:[c("h3",{children:["Launch ",a>0&&c("small",{children:["the commonest of ",O(a+1)," configurations"]})]}),c(he,{facts:s})]}):null}function Vi({store:t,name:e,dispatch:n}){let o=(t.counters()?.fields??[]).flatMap(r=>{let a=n===null?Rn(r.byName,e):pr(r.byDispatch,n);return Number.isFinite(a)?[[r.name,Q(a,r.unit)]]:[]});return o.length?c("div",{children:[c("h3",{children:["Metrics ",c("small",{children:n===null?"of all its counted dispatches":"of this dispatch"})]}),c("div",{class:"scrolls",children:c(he,{facts:o})})]}):null}function qi(t,e){let{dispatches:n,duration:o,dimensions:r}=t.work;if(!n)return[];let{id:a,start:s,launch:i,launches:l}=n,f=(p,h)=>{let m=t.link.once(`ranks ${p}`,()=>Co(r[p].labels));return{title:We[p],width:h,grows:h,text:!0,key:d=>m[t.placeOf(p,d)],cell:d=>p==="name"?c(pe,{label:t.labelOf(p,d)}):t.labelOf(p,d)}},u=(p,h,m)=>({title:p,width:104,key:d=>te(l[m][i[d]]),cell:d=>en(l,h,i[d])});return[C("Id",p=>a[p],String,70),...s.length?[C("Start",p=>s[p],p=>p==null?"\u2013":ye(p,100),116)]:[],C("Duration",p=>te(o[p]),S,84),...e?[]:[f("name",200)],u("Grid","grid","blocks"),u("Block","block","threads_per_block"),f("stream",130),...["line","op","range"].filter(p=>p in r).map(p=>f(p,p==="line"?64:120))]}var Gi=["Calls","Total","Share","Mean","Max","Durations","Verdict"];function Nn(t,e){let{labels:n,full:o}=t.work.dimensions[e];return{title:We[e],width:190,grows:1,text:!0,key:r=>n[r],cell:r=>c(pe,{label:n[r],full:o?.[r],colour:e==="name"?t.colour(r):void 0})}}function Ke(t){return{title:"Share",width:134,narrow:68,key:t,cell:e=>c(Eo,{value:t(e)})}}function Xi(t,e){let{dispatches:n,blocks:o}=t.work,r=i=>`${S(e.least[i])} to ${S(e.most[i])}`,a={title:"Durations",width:96,hint:"From the shortest to the longest, on a logarithmic scale",key:i=>e.most[i]/e.least[i],cell:i=>e.total[i]>=0&&c(Wt,{counts:e.histogram(i,15),label:r(i)})},s=["Median","p95"].map((i,l)=>C(i,f=>e.middleAndTail(f)[l],S));return[C("Calls",i=>e.calls[i],O,e.allCalls<1e5?64:92),C("Total",i=>e.total[i],S),Ke(i=>e.share(i)),C("Mean",i=>e.mean(i),S),...n?s:[],C("Min",i=>e.least[i],S),C("Max",i=>e.most[i],S),...n||o?[a]:[]]}function dr({store:t}){let{dimensions:e,copy:n}=t.work,o=Xe(Gi),r=Xe(!n.includes(0)),[a,s]=[t.groupBy.value,t.dispatch.value],i=t.totals(a,r.value||s!==null&&!!n[t.work.group[s]]),l=t.picks.value[a]??(s===null?void 0:t.placeOf(a,s)),f=[...Xi(t,i),...a==="name"?nn(t):[]],u=(p,h)=>{o.value=h?[...o.value,p]:o.value.filter(m=>m!==p)};return c(T,{children:[c("div",{class:"tools",children:[c(Ae,{label:"Group by",value:a,options:Object.entries(We).filter(([p])=>p in e),onChange:p=>{t.groupBy.value=p}}),n.includes(1)&&c(_e,{label:"Include copies",checked:r.value,onChange:p=>{r.value=p}}),c("small",{class:"end",children:ne(i.present.length,"row")}),c(Ut,{label:"Columns",children:f.map(({title:p})=>c(_e,{label:p,checked:o.value.includes(p),onChange:h=>u(p,h)},p))})]}),c(K,{label:"Kernels",rows:i.present,columns:[Nn(t,a),...f.filter(({title:p})=>o.value.includes(p))],sort:{title:"Total",descending:!0},chosen:p=>p===l,reveal:l,onChoose:p=>t.pick(a,p)}),l!==void 0&&i.present.includes(l)&&c(hr,{store:t,totals:i,label:l})]})}var Yi=[["compute","Compute",xe(0),"Any kernel ran that does not communicate"],["communication","Exposed comm.",xe(1),"Communication ran, and nothing computed"],["copies","Copies",Vt,"Only copies and memsets ran"],["idle","Idle","#8884","Nothing ran"]];function br({slices:t}){return c("span",{class:"strip",children:t.map(([e,n])=>c("i",{style:{width:`${100*e}%`,background:n}},n))})}var gr=t=>Array.from(t).reduce((e,n)=>Math.max(e,n),1);function Ji({store:t,gpus:e}){let n=$(()=>z(e.label.length),[e]),o=Yi.filter(([l])=>e[l].some(f=>f>0)),[r,a]=[gr(e.span),t.work.dimensions.rank?.numbers],s=C("Overlap",l=>e.overlap[l],me),i=[q("GPU",l=>e.label[l],a?136:70),{...C("Span",l=>e.span[l],S),hint:"From its first work to its last"},{title:"",width:120,grows:1,cell:l=>c(br,{slices:o.map(([f,,u])=>[e[f][l]/r,u])})},...o.map(([l,f,u,p])=>({...C(f,h=>e[l][h],S,Math.max(f.length*7+52,84)),colour:u,hint:p})),...e.overlap.some(l=>l>=0)?[{...s,hint:"The share of communication that compute hid"}]:[]];return c(K,{label:"GPUs",rows:n,columns:i,most:8,chosen:l=>e.rank[l]===t.pickedRank(),reveal:n.find(l=>e.rank[l]===t.pickedRank()),onChoose:a&&(l=>t.pickRank(e.rank[l]))})}function Zi({store:t,gpus:e}){let n=t.pickedRank(),o=z(e.label.length).filter(i=>n===void 0||e.rank[i]===n),r=e.causes.map(({idle:i})=>Array.from(o).reduce((l,f)=>l+i[f],0)/o.length),a=r.reduce((i,l)=>i+l,0);if(!(a>0))return null;let s=n!==void 0?`rank ${n}`:o.length>1?`mean of ${o.length} GPUs`:"";return c(T,{children:[c("h3",{children:["Why it stood idle ",c("small",{children:s})]}),c(K,{label:"Idle time",rows:z(r.length).filter(i=>r[i]>0),columns:[q("Cause",i=>e.causes[i].label,190,1),C("Idle",i=>r[i],S),Ke(i=>r[i]/a)],sort:{title:"Idle",descending:!0}})]})}function Qi({store:t,steps:e}){let n=$(()=>z(e.step.length),[e]),o=$(()=>gr(e.duration),[e]),r=t.span.value,a=l=>r?.[0]===e.start[l]&&r[1]===e.end[l],s=l=>{t.span.value=a(l)?null:[e.start[l],e.end[l]]},i=l=>e.note[l]?pt:xe(0);return c(T,{children:[c("h3",{children:["Steps ",c("small",{children:t.work.dimensions.rank&&"each as long as its slowest rank's"})]}),c(K,{label:"Steps",rows:n,most:6,columns:[C("Step",l=>e.step[l],String,62),C("Length",l=>e.duration[l],S),{title:"",width:80,grows:1,cell:l=>c(br,{slices:[[e.duration[l]/o,i(l)]]})},...e.note.some(Boolean)?[q("Note",l=>e.note[l]??"",80)]:[],C("GPU busy",l=>e.busy[l],me,88),C("Kernels",l=>e.kernels[l],O)],chosen:a,onChoose:t.work.dispatches&&s})]})}function _r({store:t}){let e=t.link.watch("breakdown"),n=e.value;return n?c(T,{children:[c("h3",{children:["Where the time went ",c("small",{children:"in the whole trace; work that overlaps counts once"})]}),c(Ji,{store:t,gpus:n}),c(Zi,{store:t,gpus:n}),n.steps.step.length>1&&c(Qi,{store:t,steps:n.steps})]}):c(oe,{state:e})}function ze({link:t,spec:e,widest:n,onClick:o}){let r=ie(null),a=ie(null),s=ie(o);s.current=o;let[i]=Oe(r),[l,f]=I(null),u=t.watch("vega.js"),{text:p,faint:h,line:m,grid:d}=G(),y=n&&Math.max(Math.min(i,n),300);return qe(()=>{if(!u.value||!a.current)return;let b={labelColor:h,titleColor:p,titleFontWeight:500},_={background:"transparent",font:"system-ui, sans-serif",title:{color:p,limit:y},axis:{...b,domainColor:m,tickColor:m,gridColor:d},legend:y&&y<560?{...b,orient:"bottom",columns:2}:b,header:b,view:{stroke:null}},g=y?{width:y,autosize:{type:"fit-x",contains:"padding"}}:{};return u.value.draw(a.current,{...e,...g},_,{click:x=>s.current?.(x),tooltip(x,A){let v=r.current?.getBoundingClientRect();if(A==null||!v)return f(null);let E=typeof A=="object"?Object.entries(A).map(F=>F.join(": ")):[`${A}`];f({x:x.clientX-v.left,y:x.clientY-v.top,lines:E})}})},[u.value,e,y,p,h,m,d]),c("div",{class:"chart",ref:r,children:[!u.value&&c(oe,{state:u}),c("div",{class:"paper",ref:a}),c(Bt,{tip:l,width:i})]})}var vr=3e3,ea="abs(datum.value) >= 1e4 ? format(datum.value, '.4~s') : format(datum.value, ',.4~r')";function ta(t,e){let{place:n,value:o}=t.byDispatch??{place:[],value:[]},r=Array.from(n,(i,l)=>l).filter(i=>!e||e[n[i]]);if(r.length<=vr)return[r,r.length];let a=Math.ceil(2*r.length/vr),s=new Set;for(let i=0;i<r.length;i+=a){let l=r.slice(i,i+a).sort((f,u)=>o[f]-o[u]);s.add(l[0]).add(l[l.length-1])}return[[...s],r.length]}function na({store:t,field:e}){let n=t.selected.value,[o,r]=$(()=>ta(e,n),[e,n]),a=$(()=>{let s=o.map(i=>{let[l,f]=[e.byDispatch?.place[i]??0,e.byDispatch?.value[i]],u=t.colour(t.placeOf("name",l));return{row:l,value:f,colour:u,kernel:t.labelOf("name",l),shown:Q(f,e.unit)}});return{data:{values:s},height:190,mark:{type:"circle",size:s.length<300?55:18,opacity:1,cursor:"pointer"},encoding:{x:{field:"row",type:"quantitative",title:"Order of dispatch",axis:{tickMinStep:1,format:",d",grid:!1},scale:s.length?{zero:!1,nice:!1,padding:10}:{domain:[0,1]}},y:{field:"value",type:"quantitative",title:e.unit??"unit not given",axis:{labelExpr:ea,tickCount:5},scale:s.length?{}:{domain:[0,1]}},color:{field:"colour",type:"nominal",scale:null},tooltip:[{field:"kernel"},{field:"shown",title:"value"}]}}},[t,e,o]);return c(T,{children:[c(ze,{link:t.link,spec:a,widest:1400,onClick:({row:s})=>{typeof s=="number"&&(t.dispatch.value=s)}}),r>o.length&&c("p",{class:"faint",children:["Of ",O(r)," values, the highest and lowest of each run of neighbours are drawn."]})]})}function yr({store:t}){let e=t.link.watch("counters"),n=Xe("");if(!e.value)return c(oe,{state:e});let{fields:o,leftOut:r}=e.value,a=o.find(({name:f})=>f===n.value)??o[0],s=t.totals("name",!1),i=o.some(({main:f})=>f),l=nn(t,(f,u)=>u||!i||f===a.name);return c(T,{children:[a&&c("div",{class:"tools",children:[c(Ae,{label:"Show",value:a.name,options:o.map(({name:f})=>[f,f]),onChange:f=>{n.value=f}}),c("small",{children:a.meaning??"A counter, as the source recorded it."})]}),a?.byDispatch&&c(na,{store:t,field:a}),l.length>0&&c(K,{label:"Metrics",rows:s.present,columns:[Nn(t,"name"),C("Total",f=>s.total[f],S),...l],most:8,chosen:f=>f===t.picks.value.name,reveal:t.picks.value.name,onChoose:f=>t.pick("name",f)}),l.length>0&&t.isFiltered()&&c("p",{class:"faint",children:"A kernel's metrics cover all its dispatches, whatever is selected."}),r>0&&c("p",{class:"faint",children:["For ",ne(r,"metric or counter","metrics and counters"),", single values are too many to show here. trace.plot.counter(name) draws them."]})]})}function wr({store:t}){let e=t.link.watch("roofline"),{full:n=[]}=t.work.dimensions.name,o=Ye(()=>{let[a,{present:s}]=[t.picks.value.name,t.totals("name",!1)];return t.isFiltered()?Array.from(s).filter(i=>a===void 0||i===a):null}).value,r=$(()=>{if(!e.value||!o)return e.value;let s={condition:{test:{field:"name",oneOf:["",...o.map(l=>n[l]??"")]},value:.9},value:.15},i=e.value.layer.map(l=>l.mark.type==="circle"?{...l,encoding:{...l.encoding,opacity:s}}:l);return{...e.value,layer:i}},[e.value,o,n]);return r?c(ze,{link:t.link,spec:r,widest:900,onClick:({name:a})=>typeof a=="string"&&t.pick("name",n.indexOf(a))}):c(oe,{state:e})}function Fn(t,e){return`${S(t.duration[e])}, from ${ye(t.start[e],100)}`}function xr(t,e,n){let o=t.count?.[e]??1;return o===1?null:[`${O(o)} merged`,Fn(t,e),`together ${S(t.busy?.[e])}`,`the longest is ${n}`]}function kr(t){let{dimensions:e,dispatches:n,blocks:o,duration:r}=t.work,{name:a,stream:s}=e,i=o?.group??t.work.group,l=o??{start:n?.start??new Int32Array,duration:r},f=a.labels.map((m,d)=>t.colour(d)),u=m=>a.labels[a.of[i[m]]],h={...l,label:u,describe:m=>{let d=[u(m),Fn(l,m)];if(n){let _=tn(n.launches,n.launch[m]).slice(0,2);_.length&&d.push(_.map(([g,x])=>`${g.toLowerCase()} ${x}`).join(", "))}let b=["line","range","op"].flatMap(_=>e[_]?.labels[e[_].of[i[m]]]??[]).filter(_=>!_.startsWith("(no "));return xr(l,m,d[0])??(b.length?[...d,b.join(" \u203A ")]:d)},colour:m=>f[a.of[i[m]]]};return{layer:h,lanes:et(h,s.labels,m=>s.of[i[m]])}}function Sr({spans:t,items:e,lanes:n}){let{item:o}=t,r=e.name.map((i,l)=>{let f=e.line[l]<0?"":`${e.line[l]}  `;return f?f+(i??""):i??e.kind[l]??""}),a=r.map(Gt),s={...t,pale:!0,colour:i=>qt(a[o[i]]),label:i=>r[o[i]],describe:i=>{let l=e.shapes[o[i]];return xr(t,i,r[o[i]])??[r[o[i]],Fn(t,i),...l?[`shapes ${l}`]:[]]}};return{layer:s,lanes:et(s,n.label,i=>e.lane[o[i]])}}function Cr({spans:t,items:e,lanes:n,launchedBy:o},r){let a=f=>n.thread[e.lane[t.item[f]]],[s,i,l]=[t.start[r],t.start[r]+t.duration[r],a(r)];return f=>{let u=o?.[f]??-1;return u===r||u>=0&&t.start[u]>=s&&t.start[u]<i&&a(u)===l}}function oa({spans:t,items:e,lanes:n,launchedBy:o},r,a){let s=e.name.map((f,u)=>f===r&&(a===void 0||e.shapes[u]===a)),i=new Float64Array(n.label.length).fill(-1/0),l=new Uint8Array(t.item.length);return t.item.forEach((f,u)=>{let p=n.thread[e.lane[f]];s[f]&&(i[p]=Math.max(i[p],t.start[u]+t.duration[u])),l[u]=+(t.start[u]<i[p])}),f=>!!l[o?.[f]??-1]}async function on(t,e,n,o){let r=t.about.sections.includes("host")?await t.link.section("host"):null,a=e==="user"?"range":e;r?.launchedBy?t.subset.value={text:`launched in any ${n}${o?` of ${o}`:""}`,id:JSON.stringify([n,o]),has:oa(r,n,o)}:t.pick(a,t.work.dimensions[a]?.labels.indexOf(n)??null)}var Mr=22,Tr=t=>t.replace(/ #\d+$/,"");function ra(t,e){let{name:n,line:o}=t.work.dimensions,r=new Set,{rows:a}=t.sums.value;t.groupMask().forEach((l,f)=>{l&&a.size(f)&&r.add(`${o?.numbers?.[o.of[f]]??-1} ${Tr(n.labels[n.of[f]])}`)});let s=new Uint8Array(e.depth.length),i=[];return e.depth.forEach((l,f)=>{if(i.length=l,i.push(f),e.kind[f]==="kernel"&&r.has(`${e.line[i[0]]} ${e.name[f]}`))for(let u of i)s[u]=1}),s}function ia(t,e,n){let{dimensions:o}=t.work,[r,a]=[e.kind[n],e.name[n]??""];if(r==="line"||r==="stack"){let s=o[r]?.numbers?.indexOf(e.line[n])??o[r]?.labels.indexOf(a)??-1;s!==t.picks.value[r]&&t.pick(r,s)}else if(r==="kernel"){let s=o.name.labels.map(i=>Tr(i)===a);t.subset.value={text:`every ${a}`,has:i=>s[t.placeOf("name",i)]}}else on(t,r,a)}function Ar({store:t}){let e=t.link.watch("flame");return e.value?c(aa,{store:t,nodes:e.value}):c(oe,{state:e})}function aa({store:t,nodes:e}){let n=ie(null),[o]=Oe(n),[r,a]=I(null),{depth:s,start:i,total:l,kind:f,label:u,calls:p}=e,h=$(()=>Array.from(s).reduce((v,E,F)=>Math.max(v,i[F]+l[F]),0),[e]),[m,d]=r===null?[0,h]:[i[r],l[r]],y=t.isFiltered()?ra(t,e):null,{labels:b}=t.work.dimensions.name,_=$(()=>new Map(b.map((v,E)=>[v,E])),[b]);nt.value;let g=[],x=0;for(let v=0;v<s.length;v++){let E=Math.max(i[v]-m,0)/d*o,F=Math.min(i[v]+l[v]-m,d)/d*o;if(F-E<2)continue;x=Math.max(x,s[v]);let R=f[v]==="kernel",L=`${u[v]}
${S(l[v])}, ${me(l[v]/h)}, ${ne(p[v],"call")}`,U={left:`${E}px`,width:`${F-E}px`,top:`${s[v]*Mr}px`,background:R?t.colour(_.get(u[v])??b.length+8):qt(Gt(u[v])),opacity:y&&!y[v]?.35:1},X=()=>{a(v),ia(t,e,v)};g.push(c("button",{type:"button",class:R?"kernel":"",style:U,title:L,"aria-label":L,tabIndex:F-E>24?0:-1,onClick:X,children:F-E>24&&u[v]},v))}return c(T,{children:[c("div",{class:"tools",children:[c("button",{type:"button",disabled:r===null,onClick:()=>{a(null),t.subset.value=null},children:"Zoom out"}),c("small",{children:[r===null?`${S(h)} of kernels and copies in the whole trace, under what launched them.`:`${$e(u[r],80)}: ${S(d)}, ${me(d/h)} of the whole trace.`,e.leftOut>0&&` The ${O(e.leftOut)} shortest boxes are left out.`]})]}),c("div",{class:"flame",ref:n,style:{height:`${(x+1)*Mr}px`},children:g})]})}function sa(t){let{shapes:e,rate:n,backward:o}=t,r=(i,l)=>n[i]>0&&c("span",{title:`Counted as ${t.modelled[i]}, in ${t.precision[i]??"an unknown precision"}`,children:l}),a=[{title:"Modelled",width:106,hint:"FLOP worked out from the input shapes, and not counted by the GPU, over the op's GPU time",key:i=>n[i],cell:i=>r(i,Q(n[i],"FLOP/s"))},{title:"Of peak",width:72,key:i=>t.ofPeak[i],cell:i=>r(i,me(t.ofPeak[i]))}],s=(i,l,f,u)=>({...C(i,p=>te(f[p]),S,u),hint:l});return[{...q("Op",i=>t.op[i],170,1),cell:i=>c(pe,{label:t.op[i]})},...e?[q("Shapes",i=>e[i]??"",150,1)]:[],C("Calls",i=>t.calls[i],O),s("Self","GPU time of what the op launched itself",t.own),Ke(i=>t.share[i]),s("Total","The same, with the ops inside it",t.total),...o.some(i=>i>0)?[s("Backward","GPU time of the backward ops that link to it",o,88)]:[],...a.filter((i,l)=>[n,t.ofPeak][l].some(f=>f>0))]}function $r({store:t}){let e=t.link.watch("ops"),[n,o]=I(!1),[r,a]=I(""),s=n&&e.value?.byShapes||e.value?.byOp,i=$(()=>{let u=Te({text:r,regex:!1});return z(s?.op.length??0).filter(p=>u?.(s?.op[p]??""))},[s,r]);if(!s)return c(oe,{state:e});let l=u=>JSON.stringify([s.op[u],s.shapes?.[u]]),f=u=>t.subset.value?.id===l(u);return c(T,{children:[c("div",{class:"tools",children:[c("span",{class:"search",children:c("input",{type:"search","aria-label":"Search ops",placeholder:"Search ops",value:r,onInput:u=>a(u.currentTarget.value)})}),e.value?.byShapes&&c(_e,{label:"By input shapes",checked:n,onChange:o}),c("small",{class:"end",children:["Kernels and copies of the whole trace.",s.leftOut>0&&` The ${O(s.leftOut)} shortest rows are left out.`]})]}),c(K,{label:"Ops",rows:i,columns:sa(s),sort:{title:"Self",descending:!0},chosen:f,onChoose:u=>{f(u)?t.subset.value=null:on(t,"op",s.op[u],s.shapes?.[u])}})]})}var la=3;function Or({store:t}){let{origin:e,tiles:n,warnings:o,findings:r,remarks:a}=t.about,[s,i]=I(!1),l=s?r:r.slice(0,la);return c("header",{children:[c("p",{class:"faint",children:e.join(" \xB7 ")}),c(jt,{tiles:n}),c(we,{warnings:o}),l.map((f,u)=>c(ca,{store:t,finding:f,open:u===0},f)),l.length<r.length&&c("button",{type:"button",onClick:()=>i(!0),children:ne(r.length-l.length,"more finding")}),a.map(f=>c("p",{class:"faint",children:f},f))]})}function ca({store:t,finding:e,open:n}){let{line:o,op:r,name:a,rank:s}=t.work.dimensions,i=[["line",e.line===null?-1:o?.numbers?.indexOf(e.line),`line ${e.line}`],["name",e.kernel===null?-1:a.labels.indexOf(e.kernel),"the kernel"],["op",e.op===null?-1:r?.labels.indexOf(e.op),`${e.op}`],["rank",e.rank===null?-1:s?.numbers?.indexOf(e.rank),`rank ${e.rank}`]];return c("details",{class:"finding",open:n,children:[c("summary",{children:[c("span",{children:[c("b",{children:[e.title,"."]})," ",e.message]}),c("small",{children:e.saving===null?"details":`could save up to ${S(e.saving)}`})]}),e.advice&&c("p",{children:e.advice}),c("div",{class:"tools",children:[e.evidence&&c("small",{children:e.evidence}),i.map(([l,f=-1,u])=>f>=0&&c("button",{type:"button","aria-pressed":t.picks.value[l]===f,onClick:()=>t.pick(l,f),children:["Select ",u]},l))]})]})}var Er="From its own start until the last rank arrived",Lr="From the last rank's arrival to its own end";function ua({store:t,job:{heatMaps:e}}){let[n,o]=I(0),r=t.pickedRank(),a=$(()=>{let s=e[n].spec,i={condition:{test:{field:"rank",equal:r},value:1},value:.35};return{...s,title:s.title.subtitle?.length?{...s.title,text:""}:void 0,encoding:r===void 0?s.encoding:{...s.encoding,opacity:i}}},[e,n,r]);return c(T,{children:[c("div",{class:"tools",children:c(Ae,{label:"Show",value:`${n}`,options:e.map(({title:s},i)=>[`${i}`,s]),onChange:s=>o(Number(s))})}),c(ze,{link:t.link,spec:a,widest:a.width+110,onClick:({rank:s})=>t.pickRank(s)})]})}function fa({store:t,job:{byRank:e}}){let n=$(()=>z(e.rank.length),[e]),o=a=>e.rank[a]===t.pickedRank(),r=(a,s,i)=>({...C(a,l=>i[l],S,90),hint:s});return c(T,{children:[c("h3",{children:["Who waited for whom ",c("small",{children:"over the collectives that match across ranks"})]}),c(K,{label:"Ranks",rows:n,most:8,columns:[{...C("Rank",a=>e.rank[a],String,70),text:!0,grows:1},r("Late","How long after the usual rank it arrived",e.late),r("Waiting",Er,e.wait),r("Transfer",Lr,e.transfer),C("Came last",a=>e.last[a],O,98),C("Collectives",a=>e.calls[a],O,102)],sort:{title:"Late",descending:!0},chosen:o,reveal:n.find(o),onChoose:a=>t.pickRank(e.rank[a])})]})}function ma({job:{byKind:t}}){let e=$(()=>z(t.name.length),[t]),n=r=>Q(r,"byte/s"),o=[C("Size",r=>te(t.bytes[r]),ue,90),{...C("Bus bandwidth",r=>t.bandwidth[r],n,126),hint:"The median, in transfer"}];return c(T,{children:[c("h3",{children:["Collectives"," ",c("small",{children:["times are means of one call on one rank",t.leftOut>0&&`; the ${O(t.leftOut)} shortest rows are left out`]})]}),c(K,{label:"Collectives",rows:e,most:6,columns:[q("Collective",r=>t.name[r],110,1),...t.bytes.some(r=>r>=0)?o:[],{...C("Waiting",r=>t.wait[r],S,90),hint:Er},{...C("Transfer",r=>t.transfer[r],S,90),hint:Lr},C("Ranks",r=>t.ranks[r],O,98),C("Calls",r=>t.calls[r],O,102)]})]})}function Pr({store:t}){let e=t.link.watch("ranks"),n=e.value;return n?c(T,{children:[n.heatMaps.length>0&&c(ua,{store:t,job:n}),n.byRank.rank.length>0&&c(T,{children:[c(fa,{store:t,job:n}),c(ma,{job:n})]})]}):c(oe,{state:e})}function Rr({store:t}){let e=t.about.code??[],n=t.work.dimensions.line?.numbers??[],o=t.work.dimensions.line?t.totals("line",!0):null,r=new Map(Array.from(n,(g,x)=>[g<0?e.length:g-1,x])),a=new Map(t.about.memory.map(g=>[(g.line??e.length+1)-1,g])),s=e.length+Number(r.has(e.length)||a.has(e.length)),i=$(()=>z(s),[s,o]),l=g=>r.get(g)??-1,f=(g,x)=>({...g,cell:A=>!!x(A)&&g.cell(A)}),u=g=>o?.share(l(g))??NaN,p=[C("GPU time",g=>o?.total[l(g)],S,88),Ke(u),C("Launches",g=>o?.calls[l(g)],O,84)],h=[C("Peak memory",g=>a.get(g)?.peak,ue,108),C("Growth",g=>a.get(g)?.growth,g=>Qe(g,ue),92)],m=[{title:"Line",width:52,narrow:42,key:g=>-g,cell:g=>g<e.length&&c("small",{children:g+1})},{title:"Code",width:200,narrow:200,grows:1,text:!0,cell:g=>g<e.length?c("span",{class:"code",title:e[g],children:e[g]}):c("small",{children:"not tied to a line"})},...p.map(g=>f(g,x=>o?.calls[l(x)])),...a.size?h.map(g=>f(g,x=>a.has(x))):[]],d=t.picks.value.line,y=t.dispatch.value,b=d??(y===null||!o?void 0:t.placeOf("line",y)),_=$(()=>i.reduce((g,x)=>u(x)>(u(g)||0)?x:g,0),[]);return c(K,{label:"Source",rows:i,columns:m,most:12,chosen:g=>l(g)===b,reveal:b===void 0?_:i.find(g=>l(g)===b),onChoose:g=>o&&t.pick("line",l(g))})}var pa=40;function Nr({store:t}){let{link:e,about:n,work:o}=t,r=e.once("work layer",()=>kr(t)),a=n.sections.includes("host")?e.watch("host"):void 0,s=n.sections.includes("tracks")?e.watch("tracks"):void 0,[i,l]=[a?.value,s?.value],f=i&&e.once("host layer",()=>Sr(i)),u=t.picks.value.rank,p=$(()=>{let{rank:v,stream:E}=o.dimensions,F=new Set(E.of.filter((L,U)=>u===void 0||v.of[U]===u)),R=({place:L})=>u===void 0||i?.lanes.rank[L]===v.numbers?.[u];return[...r.lanes.filter(({place:L})=>F.has(L)),...(l??[]).filter(({ofHost:L})=>!L).map($n),...f?.lanes.filter(R)??[],...(l??[]).filter(({ofHost:L})=>L).map($n)]},[o,r,f,i,l,u]),h=$(()=>tt(r.lanes.length?r.lanes:p),[r,p]),[m,d]=I(""),y=Ye(()=>{if(!o.blocks||!t.isFiltered())return t.selected.value;let v=t.groupMask();return Uint8Array.from(o.blocks.group,E=>v[E])}).value,b=({layer:v,span:E})=>{let F=i?.launchedBy;if(!F||!f)return[];let R=v===r.layer?[E]:[];for(let L=v===r.layer?-1:F.indexOf(E);L>=0&&R.length<pa;L=F.indexOf(E,L+1))R.push(L);return R.filter(L=>F[L]>=0).map(L=>[{layer:f.layer,span:F[L]},{layer:r.layer,span:L}])},_=v=>{if(!v)return se(()=>{t.dispatch.value=t.subset.value=null});if(v.layer===r.layer)o.blocks?t.pick("name",o.dimensions.name.of[o.blocks.group[v.span]]):t.dispatch.value=v.span;else if(i){let E=i.spans.item[v.span],[F,R]=[i.items.kind[E],i.items.name[E]??""],L=F==="user"?"range":F??"",U=o.dimensions[L];i.launchedBy&&L!=="line"&&L!=="stack"?t.subset.value={text:`launched in ${v.layer.label(v.span)}`,has:Cr(i,v.span)}:U&&t.pick(L,U.numbers?.indexOf(i.items.line[E])??U.labels.indexOf(R))}},g=t.dispatch.value,x=g!==null&&g<r.layer.start.length,A=v=>BigInt(n.originNs)+BigInt(v);return c(T,{children:[p.length>0&&c(Jt,{label:"Timeline",lanes:p,extent:h,masks:new Map([[r.layer,y]]),span:t.span.value,chosen:x?{layer:r.layer,span:g}:null,tallest:e.standalone?460:320,arrows:b,onChoose:_,onSpan:v=>{o.blocks?d(`A span cannot filter merged blocks. To see it in detail: trace.filter(time=(${v.map(A).join(", ")}))`):se(()=>{t.span.value=v,t.dispatch.value=null})}}),[a,s].map(v=>v&&!v.value&&(v.error||!p.length)&&c(oe,{state:v},v)),i?.mergedFrom&&c("p",{class:"faint",children:["The threads have ",O(i.mergedFrom)," events, so neighbours are merged into blocks and launches have no arrows."]}),m&&c("p",{role:"status",children:m})]})}var ha={kernels:"Kernels",ops:"Ops",flame:"Flame",breakdown:"Breakdown",counters:"Counters",roofline:"Roofline",ranks:"Ranks",about:"About"};function da({store:{about:t}}){let e=Object.entries(t.missing).map(([n,o])=>[`No ${n}`,o]);return c("div",{class:"prose",children:[c("h3",{children:"How this trace was made"}),c(he,{facts:t.facts}),e.length>0&&c("h3",{children:"What it lacks"}),c(he,{facts:e})]})}var ba={overview:Or,source:Rr,timeline:Nr,kernels:dr,ops:$r,flame:Ar,breakdown:_r,counters:yr,roofline:wr,ranks:Pr,about:da};function Fr({store:t,part:e}){let{missing:n,warnings:o}=t.about,r=i=>{let l=ba[i];return n[i]?c("p",{class:"empty",children:n[i]}):c(l,{store:t})},a=!n.kernels&&c(Oo,{store:t}),s=Object.entries(ha).filter(([i])=>!n[i]);return c("div",{onKeyDown:i=>i.key==="Escape"&&t.clear(),children:e?c(T,{children:[e!=="overview"&&c(we,{warnings:o}),!["overview","about"].includes(e)&&!n[e]&&a,e==="timeline"&&!n.timeline?c(De,{title:"Timeline",children:r(e)}):r(e)]}):c(T,{children:[r("overview"),a,!n.source&&c(De,{title:"Source",children:r("source")}),!n.timeline&&c(De,{title:"Timeline",children:r("timeline")}),c(Dt,{tabs:s.map(([i,l])=>[l,r(i)])})]})})}async function ga(t,e){let n=await t.section("about");switch(n.kind){case"chart":return c(ze,{link:t,spec:n.spec});case"comparison":return c(Io,{link:t,about:n,part:e.part});case"reconciliation":return c(ir,{link:t,about:n,part:e.part});case"trace":return c(Fr,{store:await Qt.of(t,n),part:e.part})}}async function zu(t,e){let n=Lt.open(e),o=await ga(n,e).catch(i=>{throw n.close(e),i}),r=t.appendChild(document.createElement("div"));r.className="gpuprof-view",r.dataset.lmSuppressShortcuts="true";let a=r.attachShadow({mode:"open"}),s=Ko(t,r);return gn(c(T,{children:[c("style",{children:mr}),c("div",{class:e.standalone?"view standalone":"view",children:o})]}),a),()=>{gn(null,a),s(),r.remove(),n.close(e)}}export{zu as mount};
